#pragma once

#include <string>

#include "fdtp/identity/home.hpp"
#include "fdtp/identity/validity.hpp"
#include "fdtp/schema/members.pb.h"

/// Renewing the certificates in a home. A member keeps its key, so any number of processes may
/// renew at once, and an answer that is lost costs nothing.
namespace p2hp {

wire::Renew renewal_request(const Identity& identity);

/// Stores the certificate of the Datapool's answer, and returns the role's identity. If the home
/// has another key by now, it stays as it is.
Identity store_renewal(const Home& home, wire::Role role, const std::string& certificate);

/// The role's identity. The home that has the authority's key first renews it if that is due, so
/// that a pool which was not used for a year still lets its owner in.
Identity current_identity(const Home& home, wire::Role role);

}  // namespace p2hp
