#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fdtp/identity/home.hpp"
#include "worker/shell/status.pb.h"

namespace p2hp::cli {

/// What a home's node is doing, as its own files tell. The pool is not asked.
struct Situation {
  std::string name;  ///< Empty if the home has joined nothing.
  std::vector<std::string> roles;
  bool node_runs = false;
  std::optional<worker::Status> worker;

  std::string state;  ///< One word for programs, such as "working" or "paused".
  std::string why;  ///< No task runs, with the next step; empty if one does. Not yet safe to show.
};

/// A home that has joined nothing tells of its private pool.
Situation find_situation(const Home& home);

/// Until when it is paused, or empty if no pause is in force.
std::string pause_text(const Home& home);

}  // namespace p2hp::cli
