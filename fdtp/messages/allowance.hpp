#pragma once

#include <algorithm>

#include "fdtp/values/time.hpp"

namespace p2hp {

/// A token bucket: it allows a burst at once, and then one more for each interval.
class Allowance {
 public:
  struct Rate {
    int burst = 0;
    Duration interval{};
  };

  explicit Allowance(Rate rate) : rate_(rate) {}

  /// Takes one, if there is one.
  bool take(Instant now) {
    const Instant after = std::max(full_at_, now) + rate_.interval;
    if (after > now + rate_.burst * rate_.interval) return false;
    full_at_ = after;
    return true;
  }

  void give_back() { full_at_ -= rate_.interval; }
  bool is_full(Instant now) const { return full_at_ <= now; }

 private:
  Rate rate_;
  Instant full_at_{};
};

}  // namespace p2hp
