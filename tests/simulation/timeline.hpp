#pragma once

#include <functional>
#include <map>
#include <random>
#include <stdexcept>
#include <string>

#include "fdtp/values/time.hpp"

namespace p2hp::simulation {

/// A promise of the product that a run has seen broken.
class Violation : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

/// The one clock and the one source of chance in a run, so that a seed replays it exactly.
class Timeline {
 public:
  using Action = std::function<void()>;

  explicit Timeline(std::uint64_t seed) : random_(seed) {}

  Instant now() const { return now_; }
  void after(Duration delay, Action action) { events_.emplace(now_ + delay, std::move(action)); }

  /// Runs the next event, unless it lies past the limit; then it moves the clock there.
  bool step(Instant limit) {
    if (events_.empty() || events_.begin()->first > limit) {
      now_ = limit;
      return false;
    }
    const auto event = events_.extract(events_.begin());
    now_ = event.key();
    event.mapped()();
    return true;
  }

  std::uint64_t number() { return random_(); }
  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  bool chance(double probability) { return double(below(1'000'000)) < probability * 1e6; }
  Duration between(Duration least, Duration most) {
    return least + Duration(below((most - least).count() + 1));
  }

  /// Set to have the run told.
  std::function<void(const std::string&)> narrator;

  void tell(const std::string& who, const std::string& what) const {
    if (!narrator) return;
    narrator(std::to_string(std::chrono::duration<double>(now_ - start).count()) + " " + who +
             ": " + what);
  }

  /// Far from zero, so that no machine's clock is ever negative.
  static constexpr Instant start = Instant() + 1000h;

 private:
  std::mt19937_64 random_;
  Instant now_ = start;
  std::multimap<Instant, Action> events_;
};

}  // namespace p2hp::simulation
