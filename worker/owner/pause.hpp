#pragma once

#include <optional>

#include "fdtp/identity/home.hpp"
#include "fdtp/values/time.hpp"

namespace p2hp::worker {

/// What `p2hp pause` has asked for. It is a file in the home, so it outlasts a restart.
struct Pause {
  std::optional<Date> until;  ///< For people to read. Without it, only `resume` ends the pause.

  bool operator==(const Pause&) const = default;
};

/// Replaces any earlier pause. Sleep counts towards its length, and jumps of the date do not.
Pause start_pause(const Home& home, std::optional<Duration> length);

/// Says whether one was in force.
bool end_pause(const Home& home);

/// The pause in force. A file that cannot be understood is a pause without end. Never throws.
std::optional<Pause> read_pause(const Home& home);

fs::path pause_file(const Home& home);

}  // namespace p2hp::worker
