#pragma once

#include <optional>
#include <string>

#include "fdtp/schema/scheduling.pb.h"
#include "fdtp/values/range_set.hpp"

/// Warrants whose seals also say when they were made, by the pool's clock. So a worker cannot claim
/// more time for a task by taking it to another dispatcher.
namespace p2hp::dispatcher {

struct Errand {
  RangeSet tasks;
  std::int64_t given = 0;
};

wire::Warrant make_dated_warrant(const std::string& secret, const std::string& worker,
                                 const Errand& errand);

/// Empty unless it was made for this worker.
std::optional<Errand> read_dated_warrant(const std::string& secret, const std::string& worker,
                                         const wire::Warrant& warrant);

}  // namespace p2hp::dispatcher
