#pragma once

#include "worker/owner/pause.hpp"
#include "worker/owner/preferences.hpp"
#include "worker/owner/readings.hpp"
#include "worker/owner/verdict.hpp"

namespace p2hp::worker {

struct Situation {
  Instant now;
  WeekTime week_time{};
  std::optional<Pause> pause;
  std::optional<Readings> readings;  ///< None on a PC that is dedicated to the pool.
};

/// Does no I/O. Of several reasons to rest it names the one that the owner chose, then one that is
/// certain, then what is unknown.
Verdict decide(const Preferences& preferences, const Situation& situation);

}  // namespace p2hp::worker
