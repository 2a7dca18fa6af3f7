#pragma once

#include <sys/types.h>

#include <set>
#include <vector>

#include "fdtp/values/time.hpp"

/// Two ways for a launcher to stop its task: for a moment, and for as long as the owner likes.
namespace p2hp::worker {

/// Waits until the task's processes have stopped, and keeps them so while it lives.
class Standstill {
 public:
  Standstill();
  Standstill(const Standstill&) = delete;
  Standstill& operator=(const Standstill&) = delete;
  ~Standstill();

  /// False if some did not stop in time.
  bool is_complete() const { return complete_; }

  /// The time since the first of them was told to stop.
  Duration delay() const { return Clock::now() - began_; }

  /// For processes that are about to be killed, or that a `Freezer` will let go on.
  void leave_stopped() { stopped_.clear(); }

 private:
  std::vector<pid_t> stopped_;  ///< Not those that the task had stopped itself.
  Instant began_ = Clock::now();
  bool complete_ = false;
};

/// Stops the task without waiting for it, since on a busy PC a thread of idle priority may not run
/// for long even to stop. The kernel sends SIGCONT for whoever has asked it to, as by a timer, so
/// the freezer checks again and again.
class Freezer {
 public:
  bool is_frozen() const { return next_check_ != never; }
  Instant next_check() const { return next_check_; }

  void freeze();
  /// Returns for how long the task was frozen.
  Duration thaw();

  /// Stops what has started or woken, if a check is due. Returns false once that has happened so
  /// often that the task must be doing it on purpose.
  bool holds(Instant now);

  /// When the last `time` of the task's running began; 1970 if a freeze or its start lies within.
  std::chrono::system_clock::time_point start_of_last(Duration time) const;

 private:
  /// Says whether there was a thread that is new or was free to run.
  bool stop_all();

  Instant next_check_ = never;
  Instant frozen_at_;
  Instant thawed_at_ = Clock::now();
  std::set<pid_t> threads_;  ///< All that have been seen.
  std::set<pid_t> stopped_by_task_;
  int escapes_ = 0;
};

}  // namespace p2hp::worker
