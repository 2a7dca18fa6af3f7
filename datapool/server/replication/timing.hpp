#pragma once

#include <algorithm>

#include "fdtp/values/time.hpp"

namespace p2hp::replication {

/// How often a site tells the others its standing, and a master renews its lease.
inline constexpr Duration beat_interval = 200ms;

/// After granting a lease, a site votes for no other master for so long. A site that has been
/// silent for as long counts as gone.
inline constexpr Duration lease = 2s;

/// How long a new master waits for its first followers.
inline constexpr Duration gathering_limit = 2 * lease + 1s;

/// How long a commit waits for followers that are there but do not confirm it, and a master for
/// its own disk. Sites take the same writes, so a shorter wait would depose one busy master after
/// another.
inline constexpr Duration commit_limit = 30s;

/// How long each of an election's two phases waits for a site that is gone. It grows as elections
/// fail, for slow lines and disks.
constexpr Duration election_phase(std::uint32_t failed_elections) {
  return 300ms * (1 + std::min<std::uint32_t>(failed_elections, 7));
}

}  // namespace p2hp::replication
