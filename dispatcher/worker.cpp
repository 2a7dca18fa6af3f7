#include "dispatcher/worker.hpp"

#include <algorithm>

#include "dispatcher/policies/fit.hpp"

namespace p2hp::dispatcher {
namespace {

constexpr Duration first_pause = 30s;
constexpr Duration longest_pause = 30min;

}  // namespace

void Pause::begin(Instant now, std::string reason) {
  if (holds(now)) return;
  length_ = std::clamp(2 * length_, first_pause, longest_pause);
  until_ = now + length_;
  reason_ = std::move(reason);
}

void Run::on_progress(Instant now, float told) {
  if (!(told >= 0 && told <= 1) || (first_progress && told <= progress)) return;
  if (!first_progress) {
    first_progress = told;
    first_told = now;
  }
  progress = told;
  advanced = now;
}

std::optional<Duration> Run::length_by_progress() const {
  if (!first_progress || progress == *first_progress) return std::nullopt;
  return scaled(advanced - first_told, 1 / double(progress - *first_progress));
}

void Holding::add(const RangeSet& tasks, Instant given) {
  if (given_.size() > next_pruning_) {
    std::erase_if(given_, [&](const auto& batch) { return (batch.second & tasks_).empty(); });
    next_pruning_ = 2 * given_.size();
  }
  given_.emplace_back(given, tasks - tasks_);
  last_given_ = std::max(last_given_, given);
  tasks_.add(tasks);
  vacated_.remove(tasks);
  preempted.remove(tasks);
}

std::uint64_t Holding::within_time_held(Instant now, TaskIndex index, std::uint64_t micros) const {
  if (micros <= microseconds_in(now - last_given_)) return micros;
  const auto batch = std::find_if(given_.rbegin(), given_.rend(),
                                  [&](const auto& given) { return given.second.contains(index); });
  return std::min(micros, microseconds_in(now - batch->first));
}

void Holding::excuse_until(Instant now) {
  for (auto& [index, run] : runs_) run.advanced = now;
}

Run* Holding::watch(TaskIndex index, const Run& run) {
  if (!tasks_.contains(index) || vacated_.contains(index)) return nullptr;
  const auto [entry, is_new] = runs_.try_emplace(index, run);
  if (is_new) watched_slots_ += run.width;
  return &entry->second;
}

void Holding::unwatch(const RangeSet& tasks) {
  if (runs_.empty()) return;
  for (const Range range : tasks.ranges()) {
    auto run = runs_.lower_bound(range.first);
    for (; run != runs_.end() && run->first < range.end; run = runs_.erase(run)) {
      watched_slots_ -= run->second.width;
    }
  }
}

void Holding::vacate(const RangeSet& tasks) {
  vacated_.add(tasks & tasks_);
  unwatch(tasks);
}

RangeSet Holding::remove(const RangeSet& tasks) {
  RangeSet held = tasks_.take(tasks);
  vacated_.remove(held);
  preempted.remove(held);
  unwatch(held);
  std::erase_if(raised_memory, [&](const auto& task) { return held.contains(task.first); });
  if (!comparisons.empty()) held.for_each([&](TaskIndex index) { comparisons.erase(index); });
  return held;
}

bool Worker::rests() const {
  return is_resting(heartbeat);
}

Holding* Worker::holding_of(JobId job) {
  const auto holding = holdings.find(job);
  return holding == holdings.end() ? nullptr : &holding->second;
}

const Holding* Worker::holding_of(JobId job) const {
  const auto holding = holdings.find(job);
  return holding == holdings.end() ? nullptr : &holding->second;
}

std::uint64_t Worker::width_of(const Job& job, const History* history) const {
  const std::uint64_t raised = history == nullptr ? 0 : history->memory_bytes;
  return width(job.needs(), std::max(raised, job.needs().memory_bytes()), heartbeat);
}

std::optional<Duration> Worker::time_left(Instant now, const Job& job, const Run& run) const {
  const Duration age = now - run.started;
  std::optional<Duration> left;
  if (const std::optional<Duration> length = run.length_by_progress()) {
    const Duration rest = scaled(*length, 1 - run.progress);
    if (now - run.advanced <= 2 * rest + heartbeat_interval) left = rest;
  } else if (age < job.timing.at_most(pace())) {
    left = job.timing.expected(pace()) - age;
  }
  if (job.needs().time_millis() > 0) {
    const Duration limit = time_of(1000 * job.needs().time_millis());
    if (age < limit) left = std::min(left.value_or(Duration::max()), limit - age);
  }
  if (left) left = std::max(*left, Duration::zero());
  return left;
}

}  // namespace p2hp::dispatcher
