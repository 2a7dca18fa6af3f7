#pragma once

#include <deque>
#include <vector>

#include "fdtp/values/time.hpp"

namespace p2hp::dispatcher {

/// A domain's totals of tries and of slots' time, and what they were during the last day. It needs
/// no timer: the marks that are due are made up for at the next change.
class Odometer {
 public:
  struct Reading {
    double succeeded = 0;
    double failed = 0;
    double busy_slot_seconds = 0;
    double slot_seconds = 0;
  };

  /// What was added in each step, the oldest first.
  struct History {
    Duration step{};
    std::vector<Reading> steps;
  };

  void count(Instant now, bool succeeded);
  void set_slots(Instant now, std::uint64_t busy, std::uint64_t offered);

  /// The steps depend only on the period, so those of several domains can be added up.
  History history(Instant now, Duration period) const;

 private:
  struct Mark {
    Instant at;
    Reading reading;
  };

  /// Readings at multiples of `grain`. Those between which nothing changed are left out.
  struct Marks {
    Duration grain;
    Duration kept;
    std::deque<Mark> marks{};
  };

  void advance(Instant now);
  void mark(Marks& series, Instant now) const;
  Reading extrapolated(Instant time) const;
  Reading reading_at(const Marks& series, Instant time) const;

  Instant changed_{};
  Reading totals_;  // at that time
  std::uint64_t busy_ = 0;
  std::uint64_t offered_ = 0;
  Marks fine_{1s, 16min};
  Marks coarse_{30s, 25h};
};

}  // namespace p2hp::dispatcher
