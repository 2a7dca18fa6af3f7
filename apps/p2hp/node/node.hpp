#pragma once

#include <functional>

#include "fdtp/identity/home.hpp"
#include "fdtp/messages/core.hpp"

namespace p2hp::cli {

/// In the home.
inline constexpr const char* datapool_folder = "datapool";

struct NodePlan {
  wire::NodeSettings settings;
  Descriptor listener{};
  bool is_private = false;
};

/// Runs a home's roles in one process until a signal stops it, and returns the exit status. With
/// `detach` it goes on in the background, and this returns once it is ready. `make_plan` is called
/// under the home's lock.
int run_node(const Home& home, bool detach, const std::function<NodePlan()>& make_plan);

}  // namespace p2hp::cli
