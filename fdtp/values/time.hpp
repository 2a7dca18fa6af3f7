#pragma once

#include <chrono>
#include <cstdint>

namespace p2hp {

using namespace std::chrono_literals;

using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;
using Duration = Clock::duration;

/// For dates that people read or that outlive a process; never for an interval.
using Date = std::chrono::sys_seconds;

inline constexpr Instant never = Instant::max();

/// A link carries a frame at least this often.
inline constexpr Duration heartbeat_interval = 2s;

/// A link that has carried nothing for this long is lost.
inline constexpr Duration silence_limit = 6s;

/// How long a peer may take to answer a dial.
inline constexpr Duration dial_limit = 3s;

/// How long the tasks of a restarted dispatcher wait for its workers to report them.
inline constexpr Duration reporting_grace = 5s;

/// The same for a lost dispatcher. Its workers may notice a heartbeat later than the monitor, and
/// dial it once more before they move.
inline constexpr Duration fencing_grace = heartbeat_interval + dial_limit + 2s;

inline std::uint64_t microseconds_in(Duration duration) {
  return std::chrono::duration_cast<std::chrono::microseconds>(duration).count();
}

}  // namespace p2hp
