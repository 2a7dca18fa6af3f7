#pragma once

#include "apps/p2hp/commands/commands.hpp"
#include "apps/p2hp/node/node.hpp"

namespace p2hp::cli {

/// Runs this PC's node in the way that the flags say: in the foreground, detached or as a service.
int start_node(const NodeFlags& flags, const Planner& make_plan);

/// Returns once it has ended; false if no node runs in the home.
bool stop_node(const Home& home);

}  // namespace p2hp::cli
