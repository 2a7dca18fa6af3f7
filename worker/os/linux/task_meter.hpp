#pragma once

#include <algorithm>
#include <optional>

#include "fdtp/values/time.hpp"
#include "worker/os/linux/task_folders.hpp"
#include "worker/os/sandbox.hpp"

namespace p2hp::worker {

struct Failure {
  std::string text;  ///< Empty if there is none.
  TaskExit::Cause cause = TaskExit::Cause::fault;
};

/// Holds one task to its limits by looking at it now and then, often at first and never for more
/// than a fiftieth of the time. A task that ends within a few milliseconds is not looked at.
class TaskMeter {
 public:
  /// Make it just before the task starts: what its folders hold by then does not count.
  TaskMeter(const TaskLimits& limits, const TaskFolders& folders);

  Instant next_look() const { return std::min({deadline_, next_memory_look_, next_disk_look_}); }

  /// Takes the looks that are due, and names the limit that the task has passed.
  std::optional<Failure> look(Instant now);

  /// For a task whose processes have ended.
  std::optional<Failure> look_at_disk_finally() const;

  /// Whether the kernel has killed any process for want of memory since the first look.
  bool kernel_ran_out() const;

  std::uint64_t peak_memory() const { return peak_memory_; }

 private:
  std::optional<Failure> look_at_memory();
  std::optional<Failure> judge_disk(std::uint64_t nameless_bytes) const;
  Instant next_after(Duration cost, Duration longest) const;

  TaskLimits limits_;
  const TaskFolders& folders_;
  std::uint64_t disk_at_start_;
  Instant started_ = Clock::now();
  Instant deadline_;
  Instant next_memory_look_;
  Instant next_disk_look_;
  std::uint64_t peak_memory_ = 0;
  std::optional<std::uint64_t> kills_at_first_;
};

}  // namespace p2hp::worker
