#pragma once

#include <utility>

#include "fdtp/messages/backoff.hpp"
#include "worker/core/pc.hpp"

namespace p2hp::worker {

/// The files of so many tasks share one transfer.
inline constexpr std::size_t tasks_per_transfer = 64;

/// One stay of a job on its PC.
struct Visit {
  Pc& pc;
  Stay stay;
  Description job;

  void release(std::vector<Blob> blobs) const {
    if (!blobs.empty()) pc.release(stay, std::move(blobs));
  }
};

/// Fetches or uploads of one kind: one at a time, with pauses after failures.
struct Transfer {
  Backoff backoff;
  bool under_way = false;
  unsigned failures = 0;
  Instant next_try{};

  Instant due() const { return under_way ? never : next_try; }

  void end(Instant now, bool succeeded) {
    under_way = false;
    failures = succeeded ? 0 : failures + 1;
    if (succeeded) backoff.reset();
    next_try = succeeded ? now : now + backoff.next();
  }
};

inline void append(std::vector<Blob>& blobs, const std::vector<Blob>& more) {
  blobs.insert(blobs.end(), more.begin(), more.end());
}

}  // namespace p2hp::worker
