#pragma once

#include <algorithm>
#include <cstdint>

#include "fdtp/values/limits.hpp"
#include "fdtp/values/time.hpp"

namespace p2hp {

/// Between this process's instants and the readings of the pool's clock, in which deadlines travel.
/// No PC's date takes part, so one that is wrong or jumps moves no deadline.
class PoolClock {
 public:
  PoolClock() = default;
  PoolClock(Instant now, std::int64_t reading) : instant_(now), reading_(reading) {}

  std::int64_t reading_at(Instant instant) const {
    return reading_ + std::chrono::floor<std::chrono::milliseconds>(instant - instant_).count();
  }

  Instant instant_of(std::int64_t reading) const {
    constexpr double farthest = 10.0 * limits::longest_millis;  // sums of it still fit an Instant
    const double millis = std::clamp(double(reading) - double(reading_), -farthest, farthest);
    return instant_ + std::chrono::milliseconds(std::int64_t(millis));
  }

 private:
  Instant instant_{};
  std::int64_t reading_ = 0;
};

}  // namespace p2hp
