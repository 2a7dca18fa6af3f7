#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fdtp/identity/home.hpp"

namespace p2hp::worker {

/// What a PC's owner has said with `p2hp prefs`. It is kept in the home, as lines of KEY VALUE.
struct Preferences {
  std::vector<std::string> tags;
  std::vector<std::string> shared_folders;  ///< Absolute.
  /// Why lines of the file were ignored, each with its place.
  std::vector<std::string> problems;
};

/// Quick enough for every heartbeat, and never throws. A private pool has the preferences of the
/// home that it lies in.
Preferences read_preferences(const Home& home);

/// Carries out `p2hp prefs KEY VALUE`, such as "tag gpu" or "unshare /opt/blast". Throws, and
/// changes nothing, if that is refused.
void change_preference(const Home& home, std::string_view key, const std::string& value);

}  // namespace p2hp::worker
