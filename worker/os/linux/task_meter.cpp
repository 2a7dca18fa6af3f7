#include "worker/os/linux/task_meter.hpp"

#include <algorithm>
#include <ctime>

#include "fdtp/values/quantities.hpp"
#include "worker/os/linux/task_processes.hpp"

namespace p2hp::worker {
namespace {

constexpr Duration shortest_interval = 10ms;
constexpr Duration interval_with_limit = 100ms;
constexpr Duration interval_without_limit = 1s;
constexpr int rest_per_work = 100;  // for each of the two kinds of look

/// Unlike the time of day, it does not grow on a busy PC.
Duration time_worked() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

TaskMeter::TaskMeter(const TaskLimits& limits, const TaskFolders& folders)
    : limits_(limits),
      folders_(folders),
      disk_at_start_(limits.disk_bytes == 0 ? 0 : folders.disk_bytes()),
      deadline_(limits.time == 0ms ? never : started_ + limits.time),
      next_memory_look_(started_ + shortest_interval),
      next_disk_look_(limits.disk_bytes == 0 ? never : started_ + shortest_interval) {}

std::optional<Failure> TaskMeter::look(Instant now) {
  if (now >= deadline_) {
    return Failure{"ran longer than its limit of " + duration_text(limits_.time),
                   TaskExit::Cause::out_of_time};
  }
  if (now >= next_memory_look_) {
    const Duration before = time_worked();
    if (auto failure = look_at_memory()) return failure;
    next_memory_look_ =
        next_after(time_worked() - before,
                   limits_.memory_bytes == 0 ? interval_without_limit : interval_with_limit);
  }
  if (now >= next_disk_look_) {
    const Duration before = time_worked();
    if (auto failure = judge_disk(nameless_file_bytes(task_processes()))) return failure;
    next_disk_look_ = next_after(time_worked() - before, interval_with_limit);
  }
  return std::nullopt;
}

Instant TaskMeter::next_after(Duration cost, Duration longest) const {
  const Instant now = Clock::now();
  return now + std::max(std::clamp((now - started_) / 4, shortest_interval, longest),
                        cost * rest_per_work);
}

std::optional<Failure> TaskMeter::look_at_memory() {
  if (!kills_at_first_) kills_at_first_ = kills_for_memory();
  const std::vector<pid_t> processes = task_processes();
  std::uint64_t used = memory_at_most(processes);
  if (used > peak_memory_ && processes.size() > 1) used = memory_exactly(processes);
  const bool over = limits_.memory_bytes != 0 && used > limits_.memory_bytes;
  // A child counts its parent's memory as its own between `vfork` and `exec`.
  if (over && processes.size() > 1) {
    const Standstill still;
    used = memory_exactly(task_processes());
  }
  peak_memory_ = std::max(peak_memory_, used);
  if (!over || used <= limits_.memory_bytes) return std::nullopt;
  return Failure{"used more memory than its limit of " + size_text(limits_.memory_bytes),
                 TaskExit::Cause::out_of_memory};
}

std::optional<Failure> TaskMeter::look_at_disk_finally() const {
  return limits_.disk_bytes == 0 ? std::nullopt : judge_disk(0);
}

std::optional<Failure> TaskMeter::judge_disk(std::uint64_t nameless_bytes) const {
  const std::uint64_t used = folders_.disk_bytes() + nameless_bytes;
  if (used <= disk_at_start_ || used - disk_at_start_ <= limits_.disk_bytes) return std::nullopt;
  return Failure{"used more disk space than its limit of " + size_text(limits_.disk_bytes),
                 TaskExit::Cause::out_of_disk};
}

bool TaskMeter::kernel_ran_out() const {
  return kills_at_first_ && kills_for_memory() > *kills_at_first_;
}

}  // namespace p2hp::worker
