#pragma once

#include <p2hp/error.hpp>

#include <string>
#include <string_view>

#include "fdtp/schema/values.pb.h"
#include "fdtp/values/digest.hpp"
#include "fdtp/values/range_set.hpp"

/// Between the values of the code and those of the wire. `from_wire` throws for a malformed one.
namespace p2hp {

wire::Ranges to_wire(const RangeSet& tasks);
RangeSet from_wire(const wire::Ranges& ranges);

wire::Blob to_wire(const Blob& blob);
Blob from_wire(const wire::Blob& blob);

wire::Failure to_wire(const Error& error);
Error from_wire(const wire::Failure& failure);

/// "worker", "datapool", ...
std::string role_name(wire::Role role);

inline bool is_user(wire::Role role) {
  return role == wire::OWNER || role == wire::USER;
}

/// STRANGER if there is no such role.
wire::Role role_named(std::string_view name);

}  // namespace p2hp
