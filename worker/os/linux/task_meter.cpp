#include "worker/os/linux/task_meter.hpp"

#include <sys/statvfs.h>

#include <algorithm>
#include <ctime>

#include "fdtp/values/quantities.hpp"
#include "worker/os/linux/idle_priority.hpp"
#include "worker/os/linux/process_table.hpp"
#include "worker/os/linux/standstill.hpp"
#include "worker/os/linux/system_v.hpp"

namespace p2hp::worker {
namespace {

using enum TaskExit::Cause;

constexpr Duration shortest_interval = 10ms;
constexpr Duration usual_interval = 100ms;
constexpr int usual_rest_per_work = 100;  // for each of the two kinds of look
constexpr int least_rest_per_work = 10;

/// Looks are timed so that a task which grows this fast passes a limit by no more than this.
constexpr std::uint64_t fastest_growth_per_millisecond = 8 * limits::mebibyte;
constexpr std::uint64_t tolerated_excess = 256 * limits::mebibyte;

constexpr std::uint64_t plenty = std::uint64_t{1} << 40;

/// Unlike the time of day, it does not grow on a busy PC.
Duration time_worked() {
  timespec time{};
  ::clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

bool passes(std::uint64_t used, std::uint64_t limit) {
  return limit != 0 && used > limit;
}

std::uint64_t left_of(std::uint64_t limit, std::uint64_t used) {
  return limit == 0 ? plenty : std::min(limit - std::min(limit, used), plenty);
}

std::string more_than_allowed(const std::string& what, std::uint64_t allowed) {
  return "used more " + what + " than the " + size_text(allowed) + " that the PC's owner allows it";
}

/// Only namespaces have shared memory that needs no process to hold it.
std::uint64_t unheld_memory(const Enclosure& enclosure) {
  if (enclosure.isolation != Isolation::namespaces) return 0;
  struct statvfs files{};
  ::statvfs(enclosure.folders.shared_memory.c_str(), &files);
  return (files.f_blocks - files.f_bfree) * files.f_frsize + system_v_bytes();
}

}  // namespace

TaskMeter::TaskMeter(const TaskLimits& limits, const Enclosure& enclosure,
                     const TaskFolders& folders, Gauges& gauges)
    : limits_(limits),
      enclosure_(enclosure),
      folders_(folders),
      gauges_(gauges),
      disk_at_start_(limits.disk_bytes == 0 ? 0 : folders.disk_bytes()),
      deadline_(limits.time == 0ms ? never : started_ + limits.time),
      next_process_look_(started_ + shortest_interval),
      next_disk_look_(next_process_look_) {}

Instant TaskMeter::next_look() const {
  return std::min({is_frozen_ ? never : deadline_, next_process_look_, next_disk_look_});
}

void TaskMeter::restart_clock(Duration frozen_for) {
  is_frozen_ = false;
  if (deadline_ != never) deadline_ += frozen_for;
}

std::optional<Failure> TaskMeter::look(Instant now, std::uint64_t printed_bytes) {
  if (now < next_look()) return std::nullopt;
  if (now >= deadline_ && !is_frozen_) {
    return Failure{"ran longer than its limit of " + duration_text(limits_.time), out_of_time};
  }
  if (now >= next_process_look_) {
    const Duration before = time_worked();
    if (auto failure = look_at_processes()) return failure;
    next_process_look_ = next_after(time_worked() - before, memory_left(used_.memory_bytes));
  }
  if (now >= next_disk_look_) {
    const Duration before = time_worked();
    const std::uint64_t in_files = folders_.disk_bytes() + open_files_.disk_bytes;
    if (auto failure = judge_disk(in_files, printed_bytes)) return failure;
    used_.disk_bytes = in_files + printed_bytes;
    next_disk_look_ = next_after(time_worked() - before, disk_left());
  }
  gauges_.used.store(used_);
  return std::nullopt;
}

Instant TaskMeter::next_after(Duration cost, std::uint64_t bytes_left) const {
  const Instant now = Clock::now();
  const Duration at_leisure =
      std::max(std::clamp((now - started_) / 4, shortest_interval, usual_interval),
               cost * usual_rest_per_work);
  const Duration in_time = std::chrono::milliseconds(
      is_frozen_ ? INT32_MAX : (bytes_left + tolerated_excess) / fastest_growth_per_millisecond);
  return now + std::min(at_leisure, std::max(in_time, cost * least_rest_per_work));
}

std::optional<Failure> TaskMeter::look_at_processes() {
  if (!kills_at_first_) kills_at_first_ = kills_for_memory();
  const std::vector<pid_t> processes = descendants();
  const Footprint at_most = footprint_at_most(processes);
  if (auto failure = judge_processes(at_most.threads)) return failure;
  open_files_ = open_files_of(processes);
  std::uint64_t used = memory_of(at_most);
  if (processes.size() > 1 && (used > peak_memory_ || judge_memory(used))) {
    used = memory_of(footprint_exactly(processes));
  }
  // A child counts its parent's memory as its own between `vfork` and `exec`.
  if (judge_memory(used) && processes.size() > 1) {
    Standstill still;
    used = memory_of(footprint_exactly(descendants()));
    if (is_frozen_ || judge_memory(used)) still.leave_stopped();
  }
  used_.memory_bytes = used;
  peak_memory_ = std::max(peak_memory_, used);
  if (enclosure_.sessions) {  // `setsid` starts one with a full share
    for (const pid_t process : processes) lower_session(enclosure_.sessions, process);
  }
  return judge_memory(used);
}

// Shared memory that is mapped may well be the same that is counted by its files.
std::uint64_t TaskMeter::memory_of(const Footprint& footprint) const {
  return footprint.private_bytes + open_files_.buffer_bytes +
         std::max(footprint.shared_bytes, open_files_.shared_bytes + unheld_memory(enclosure_));
}

std::uint64_t TaskMeter::memory_left(std::uint64_t used) const {
  return std::min(left_of(limits_.memory_bytes, used),
                  left_of(gauges_.allowed.load().memory_bytes, used));
}

std::uint64_t TaskMeter::disk_left() const {
  return std::min(left_of(limits_.disk_bytes, used_.disk_bytes),
                  left_of(gauges_.allowed.load().disk_bytes, used_.disk_bytes));
}

std::optional<Failure> TaskMeter::judge_processes(std::uint64_t count) const {
  if (count <= enclosure_.process_limit) return std::nullopt;
  return Failure{"had more than " + std::to_string(enclosure_.process_limit) +
                 " processes and threads at once"};
}

std::optional<Failure> TaskMeter::judge_memory(std::uint64_t used) const {
  if (passes(used, limits_.memory_bytes)) {
    return Failure{"used more memory than its limit of " + size_text(limits_.memory_bytes),
                   out_of_memory};
  }
  const std::uint64_t allowed = gauges_.allowed.load().memory_bytes;
  if (!passes(used, allowed)) return std::nullopt;
  return Failure{more_than_allowed("memory", allowed), out_of_memory};
}

std::optional<Failure> TaskMeter::look_at_disk_finally() const {
  if (limits_.disk_bytes == 0) return std::nullopt;
  return judge_disk(folders_.disk_bytes(), 0);
}

std::optional<Failure> TaskMeter::judge_disk(std::uint64_t in_files, std::uint64_t printed) const {
  if (passes(in_files - std::min(in_files, disk_at_start_), limits_.disk_bytes)) {
    return Failure{"used more disk space than its limit of " + size_text(limits_.disk_bytes),
                   out_of_disk};
  }
  const std::uint64_t allowed = gauges_.allowed.load().disk_bytes;
  if (!passes(in_files + printed, allowed)) return std::nullopt;
  return Failure{more_than_allowed("disk space", allowed), out_of_disk};
}

bool TaskMeter::kernel_ran_out() const {
  return kills_at_first_ && kills_for_memory() > *kills_at_first_;
}

}  // namespace p2hp::worker
