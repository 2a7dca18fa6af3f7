#pragma once

#include <algorithm>
#include <optional>

#include "fdtp/values/time.hpp"
#include "worker/os/linux/enclosure.hpp"
#include "worker/os/linux/gauges.hpp"
#include "worker/os/linux/task_processes.hpp"

namespace p2hp::worker {

struct Failure {
  std::string text;  ///< Empty if there is none.
  TaskExit::Cause cause = TaskExit::Cause::fault;
};

/// Holds one task to its limits and its owner's by looking at it now and then: often at first and
/// near a limit, and else for a fiftieth of the time at most. A task that ends within a few
/// milliseconds is not looked at.
class TaskMeter {
 public:
  /// Make it just before the task starts: what its folders hold by then is not of its writing.
  TaskMeter(const TaskLimits& limits, const Enclosure& enclosure, const TaskFolders& folders,
            Gauges& gauges);
  TaskMeter(const TaskMeter&) = delete;
  TaskMeter& operator=(const TaskMeter&) = delete;
  ~TaskMeter() { gauges_.used.store({}); }

  Instant next_look() const;

  /// Takes the looks that are due, and names the limit that the task has passed.
  std::optional<Failure> look(Instant now, std::uint64_t printed_bytes);

  /// For a task that is frozen, and when it goes on.
  void stop_clock() { is_frozen_ = true; }
  void restart_clock(Duration frozen_for);

  /// For a task whose processes have ended.
  std::optional<Failure> look_at_disk_finally() const;

  std::optional<Failure> judge_processes(std::uint64_t count) const;

  /// Whether the kernel has killed any process for want of memory since the first look.
  bool kernel_ran_out() const;

  std::uint64_t peak_memory() const { return peak_memory_; }

 private:
  std::optional<Failure> look_at_processes();
  std::uint64_t memory_of(const Footprint& footprint) const;
  std::uint64_t memory_left(std::uint64_t used) const;
  std::optional<Failure> judge_memory(std::uint64_t used) const;
  std::optional<Failure> judge_disk(std::uint64_t in_files, std::uint64_t printed) const;
  std::uint64_t disk_left() const;
  Instant next_after(Duration cost, std::uint64_t bytes_left) const;

  TaskLimits limits_;
  const Enclosure& enclosure_;
  const TaskFolders& folders_;
  Gauges& gauges_;
  std::uint64_t disk_at_start_;
  Instant started_ = Clock::now();
  Instant deadline_;
  bool is_frozen_ = false;
  Instant next_process_look_;
  Instant next_disk_look_;
  OpenFiles open_files_;
  Space used_;
  std::uint64_t peak_memory_ = 0;
  std::optional<std::uint64_t> kills_at_first_;
};

}  // namespace p2hp::worker
