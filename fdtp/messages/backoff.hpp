#pragma once

#include <algorithm>
#include <cstdint>
#include <random>

#include "fdtp/values/time.hpp"

namespace p2hp {

/// Pauses between tries: growing, and jittered so that a crowd does not come back all at once.
class Backoff {
 public:
  explicit Backoff(std::uint64_t seed) : random_(seed) {}

  Duration next() {
    const Duration span = ceiling_;
    ceiling_ = std::min<Duration>(2 * ceiling_, longest);
    return span / 2 + span * (random_() % 1024) / 2048;
  }

  void reset() { ceiling_ = shortest; }

 private:
  static constexpr Duration shortest = 40ms;
  static constexpr Duration longest = 2s;

  std::minstd_rand random_;
  Duration ceiling_ = shortest;
};

}  // namespace p2hp
