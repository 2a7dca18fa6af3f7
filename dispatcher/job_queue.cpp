#include "dispatcher/job_queue.hpp"

#include <algorithm>
#include <set>

#include "fdtp/schema/job_spec.hpp"

namespace p2hp::dispatcher {
namespace {

/// How far ahead each slot is kept.
constexpr Duration horizon = 50ms;
constexpr std::uint64_t deepest = 2048;
constexpr Duration recall_lifetime = 300ms;

/// Never zero, and never so long that sums of it overflow.
Duration time_of(std::uint64_t micros) {
  return std::chrono::microseconds(std::min(micros, microseconds_in(24h * 365))) + 1us;
}

}  // namespace

void JobQueue::describe(wire::JobDescription description) {
  description_ = std::move(description);
  enqueue(std::exchange(without_input_, {}));
}

RangeSet JobQueue::runnable(const RangeSet& tasks) const {
  if (!description_) return {};
  return must_read_inputs(description_->spec()) ? tasks & with_input_ : tasks;
}

void JobQueue::enqueue(const RangeSet& tasks) {
  const RangeSet ready = runnable(tasks);
  ready_.add(ready);
  without_input_.add(tasks - ready);
}

void JobQueue::dequeue(const RangeSet& tasks) {
  held_back_.remove(tasks);
  without_input_.remove(tasks);
  ready_.remove(tasks);
}

void JobQueue::forget(const RangeSet& tasks) {
  granted_.remove(tasks);
  dequeue(tasks);
  with_input_.take(tasks).for_each(
      [&](TaskIndex index) { input_bytes_ -= weight(inputs_.extract(index).mapped()); });
  for (const Range range : tasks.ranges()) {
    failures_.erase(failures_.lower_bound(range.first), failures_.lower_bound(range.end));
  }
}

void JobQueue::grant(const RangeSet& tasks) {
  enqueue(tasks - granted_ - out_);
  granted_.add(tasks);
}

void JobQueue::regrant(const RangeSet& tasks, Instant hold_until) {
  forget(granted_ - tasks);
  const RangeSet inherited = tasks - granted_ - out_;
  if (!inherited.empty()) hold_until_ = held_back_.empty() ? hold_until : hold_until_;
  held_back_.add(inherited);
  granted_ = tasks;
}

void JobQueue::add_inputs(wire::Inputs&& inputs) {
  RangeSet arrived;
  for (wire::Task& task : *inputs.mutable_tasks()) {
    const TaskIndex index = task.index();
    if (!granted_.contains(index) || with_input_.contains(index)) continue;
    input_bytes_ += weight(task);
    inputs_.emplace(index, std::move(task));
    with_input_.add(index);
    arrived.add(index);
  }
  ready_.add(without_input_.take(arrived));
}

void JobQueue::settle(const RangeSet& tasks) {
  forget(tasks);
  out_.remove(tasks);
  finished_.remove(tasks);
  copied_.remove(tasks);
}

void JobQueue::reopen(const RangeSet& tasks) {
  finished_.remove(tasks);
  put_back(tasks);
}

void JobQueue::recall(Instant now, const wire::Recall& request) {
  owed_ = request.count();
  owed_until_ = now + recall_lifetime;
  may_owe_overdue_ = request.mean_micros() > 0;
  if (may_owe_overdue_ && task_time_ == Duration::zero())
    task_time_ = time_of(request.mean_micros());
}

void JobQueue::offer_overdue(const RangeSet& tasks) {
  if (may_owe_overdue_) offered_.add(take_copies(tasks & granted_, owed_));
}

RangeSet JobQueue::take_owed() {
  RangeSet tasks = without_input_.take_highest(owed_);
  tasks.add(ready_.take_highest(owed_ - tasks.size()));
  tasks.add(std::exchange(offered_, {}));
  owed_ -= std::min(owed_, tasks.size());
  forget(tasks);
  return tasks;
}

RangeSet JobQueue::take_ready(std::uint64_t count) {
  RangeSet tasks = ready_.take_lowest(count);
  out_.add(tasks);
  return tasks;
}

RangeSet JobQueue::take_ready(const RangeSet& wanted) {
  RangeSet tasks = ready_.take(wanted);
  out_.add(tasks);
  return tasks;
}

RangeSet JobQueue::take_copies(const RangeSet& tasks, std::uint64_t count) {
  RangeSet copies = runnable((tasks & out_) - finished_ - copied_).take_lowest(count);
  copied_.add(copies);
  return copies;
}

wire::Task JobQueue::task(TaskIndex index) const {
  wire::Task task = must_read_inputs(description_->spec()) ? inputs_.at(index) : wire::Task();
  task.set_index(index);
  if (memory_.contains(index)) task.set_memory_bytes(memory_.at(index));
  return task;
}

void JobQueue::keep(const wire::Checkpoint& checkpoint) {
  const auto input = inputs_.find(checkpoint.index());
  if (input == inputs_.end()) return;
  input_bytes_ -= weight(input->second);
  *input->second.mutable_checkpoint() = checkpoint;
  input_bytes_ += weight(input->second);
}

void JobQueue::adopt(const RangeSet& tasks) {
  dequeue(tasks);
  out_.add(tasks);
}

void JobQueue::put_back(const RangeSet& tasks) {
  const RangeSet back = out_.take(tasks - finished_);
  copied_.remove(back);
  enqueue(back & granted_);
}

bool JobQueue::finish(wire::Result& result, const std::string& worker, std::uint64_t its_memory) {
  const Duration time = time_of(result.micros());
  task_time_ = task_time_ == Duration::zero() ? time : task_time_ + (time - task_time_) / 8;

  const TaskIndex index = result.index();
  if (!result.failure().empty()) {
    const std::uint64_t memory =
        std::max(memory_[index], description_->spec().needs().memory_bytes());
    if (result.cause() == wire::Result::OUT_OF_MEMORY && memory > 0 && memory < its_memory) {
      memory_[index] = std::min(2 * memory, its_memory);
      return false;
    }
    std::vector<std::string>& workers = failures_[index];
    workers.push_back(worker);
    result.set_tries(workers.size());
    const bool final =
        result.cause() == wire::Result::PERMANENT || result.cause() == wire::Result::EXPIRED;
    if (!final && result.tries() <= description_->spec().retries()) return false;
    for (const std::string& name : std::set(workers.begin(), workers.end()))
      result.add_workers(name);
  }
  if (!out_.contains(index)) adopt({{index, index + 1}});
  finished_.add(index);
  return true;
}

std::uint64_t JobQueue::depth() const {
  if (task_time_ == Duration::zero()) return 1;
  return std::min<std::uint64_t>(deepest, 1 + horizon / task_time_);
}

double JobQueue::occupancy() const {
  return static_cast<double>(out_.size() - finished_.size()) / static_cast<double>(depth());
}

Instant JobQueue::expire(Instant now) {
  if (now >= hold_until_) {
    hold_until_ = never;
    enqueue(std::exchange(held_back_, {}));
  }
  if (now >= owed_until_) {
    owed_until_ = never;
    owed_ = 0;
  }
  return std::min(hold_until_, owed_until_);
}

}  // namespace p2hp::dispatcher
