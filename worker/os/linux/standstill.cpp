#include "worker/os/linux/standstill.hpp"

#include <algorithm>
#include <csignal>
#include <thread>
#include <utility>

#include "worker/os/linux/process_table.hpp"

namespace p2hp::worker {
namespace {

constexpr Duration stopping_limit = 2s;
constexpr Duration check_interval = 100ms;
constexpr std::size_t threads_per_check_interval = 200;

/// Forks and signals that were under way account for the first few.
constexpr int most_escapes = 5;

enum class Motion { still, about_to_stop, free };

std::vector<pid_t> threads_of(pid_t process) {
  return numbers_in(folder_of(process) + "task");
}

Motion motion_of(pid_t process, pid_t thread) {
  const std::string status =
      read_table(folder_of(process) + "task/" + std::to_string(thread) + "/status");
  constexpr std::string_view state_key = "\nState:\t";
  constexpr std::string_view pending_key = "\nSigPnd:\t";
  const std::size_t state = status.find(state_key);
  const std::size_t pending = status.find(pending_key);
  if (state == std::string::npos || pending == std::string::npos ||
      std::string_view("TZX").find(status[state + state_key.size()]) != std::string_view::npos) {
    return Motion::still;
  }
  const std::uint64_t signals = std::strtoull(&status[pending + pending_key.size()], nullptr, 16);
  constexpr std::uint64_t stopping_signals = 1U << (SIGSTOP - 1) | 1U << (SIGKILL - 1);
  const bool is_exiting = status.find("\nVmSize:") == std::string::npos;
  return is_exiting || (signals & stopping_signals) != 0 ? Motion::about_to_stop : Motion::free;
}

bool is_free(pid_t process, pid_t thread) {
  // A thread that takes its signal while its table is being written shows neither that nor a stop.
  if (motion_of(process, thread) != Motion::free) return false;
  return motion_of(process, thread) == Motion::free;
}

bool stands_still(pid_t process) {
  return std::ranges::all_of(threads_of(process), [&](pid_t thread) {
    return motion_of(process, thread) == Motion::still;
  });
}

}  // namespace

// Parents come first: one that waits in `vfork` could not stop after its child.
Standstill::Standstill() {
  const Instant limit = began_ + stopping_limit;
  std::set<pid_t> seen;
  for (bool again = true; std::exchange(again, false);) {
    for (const pid_t process : descendants()) {
      if (!seen.insert(process).second) continue;
      again = true;
      if (Clock::now() > limit) return;
      if (stands_still(process)) continue;
      ::kill(process, SIGSTOP);
      stopped_.push_back(process);
      while (!stands_still(process)) {
        if (Clock::now() > limit) return;
        std::this_thread::sleep_for(200us);
      }
    }
  }
  complete_ = true;
}

// Children come first, so that no parent finds one stopped, or frees an id that is still to come.
Standstill::~Standstill() {
  for (; !stopped_.empty(); stopped_.pop_back()) ::kill(stopped_.back(), SIGCONT);
}

void Freezer::freeze() {
  frozen_at_ = Clock::now();
  for (const pid_t process : descendants()) {
    if (stands_still(process)) stopped_by_task_.insert(process);
  }
  for (int pass = 0; pass < most_escapes && stop_all(); ++pass) continue;
  next_check_ = Clock::now() + check_interval;
}

Duration Freezer::thaw() {
  // Listed anew, since the id of a process that was killed meanwhile may be a stranger's by now.
  for (std::vector<pid_t> left = descendants(); !left.empty(); left.pop_back()) {
    if (!stopped_by_task_.contains(left.back())) ::kill(left.back(), SIGCONT);
  }
  const Instant frozen_at = frozen_at_;
  *this = {};
  return thawed_at_ - frozen_at;
}

bool Freezer::holds(Instant now) {
  if (now < next_check_) return true;
  if (stop_all()) ++escapes_;
  const auto intervals = static_cast<int>(1 + threads_.size() / threads_per_check_interval);
  next_check_ = Clock::now() + check_interval * intervals;
  return escapes_ < most_escapes;
}

std::chrono::system_clock::time_point Freezer::start_of_last(Duration time) const {
  const Instant now = Clock::now();
  const Instant start = (is_frozen() ? frozen_at_ : now) - time;
  if (start < thawed_at_) return {};
  return std::chrono::system_clock::now() - (now - start);
}

// Each thread gets its own signal. One for the process could wait at a thread that is in `vfork`,
// while the others run on.
bool Freezer::stop_all() {
  bool found = false;
  for (const pid_t process : descendants()) {
    found = threads_.insert(process).second || found;
    for (const pid_t thread : threads_of(process)) {
      threads_.insert(thread);
      if (!is_free(process, thread)) continue;
      ::tgkill(process, thread, SIGSTOP);
      stopped_by_task_.erase(process);
      found = true;
    }
  }
  return found;
}

}  // namespace p2hp::worker
