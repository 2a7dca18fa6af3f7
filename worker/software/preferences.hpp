#pragma once

#include <string>
#include <vector>

#include "fdtp/identity/home.hpp"

namespace p2hp::worker {

/// What a PC's owner has said with `p2hp prefs`.
struct Preferences {
  std::vector<std::string> tags;
  std::vector<std::string> shared_folders;  ///< Absolute.
  /// Why lines of the file were ignored, each with its place.
  std::vector<std::string> problems;
};

/// Quick enough for every heartbeat, and never throws. A private pool has the preferences of the
/// home that it lies in.
Preferences read_preferences(const Home& home);

}  // namespace p2hp::worker
