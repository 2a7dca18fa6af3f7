#pragma once

#include "datapool/client/session.hpp"

namespace p2hp::cli {

/// Throws unless the home is the owner's. `action` is what the command does, if its name won't do.
datapool::Session connect_as_owner(const std::string& command, const std::string& action = "");

}  // namespace p2hp::cli
