#include "worker/core/held_job.hpp"

#include <algorithm>

#include "fdtp/schema/conversions.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::worker {
namespace {

constexpr std::uint64_t batch_micros = 5000;
constexpr std::uint64_t largest_batch = 1024;
constexpr std::size_t blobs_per_transfer = 64;

/// With the pauses between them, these take about a quarter of a minute.
constexpr unsigned most_failed_fetches = 14;

Description ticket_only(const Spool::Job& saved) {
  wire::JobDescription description;
  description.set_job(saved.job());
  description.set_ticket(saved.ticket());
  return std::make_shared<const wire::JobDescription>(std::move(description));
}

}  // namespace

void HeldJob::Transfer::end(Instant now, bool succeeded) {
  under_way = false;
  failures = succeeded ? 0 : failures + 1;
  if (succeeded) backoff.reset();
  next_try = succeeded ? now : now + backoff.next();
}

HeldJob::HeldJob(Stay stay, Description description)
    : stay_(stay),
      description_(std::move(description)),
      fetch_{Backoff(number(stay))},
      upload_{Backoff(number(stay) + 1)} {}

HeldJob::HeldJob(const Spool::Job& saved) : HeldJob(Stay{saved.stay()}, ticket_only(saved)) {
  for (wire::Result result : saved.results()) {
    unreported_.add(result.index());
    finish(std::move(result));
  }
}

void HeldJob::add(wire::Assign&& assignment, std::uint64_t order) {
  for (wire::Task& task : *assignment.mutable_tasks()) {
    if (task.has_large_input()) from_wire(task.large_input());
    if (unreported_.contains(task.index())) continue;
    unreported_.add(task.index());
    returned_.remove(task.index());
    const bool runnable = files_here_ && !task.has_large_input();
    (runnable ? queue_ : unfetched_).push_back({std::move(task), order});
  }
}

Instant HeldJob::move_files(Instant now, Pc& pc) {
  if (!unfetched_.empty() && fetch_.is_due(now)) {
    // The job's files go alone, and after a failure so does each input: then damage fails only
    // the tasks that need the damaged blob.
    const std::size_t most = !files_here_ ? 0 : fetch_.failures > 0 ? 1 : blobs_per_transfer;
    std::vector<TaskBlob> inputs;
    while (!unfetched_.empty() && inputs.size() < most) {
      const wire::Task& task = fetching_.emplace_back(std::move(unfetched_.front())).task;
      unfetched_.pop_front();
      inputs.push_back({task.index(), from_wire(task.large_input())});
    }
    fetch_.under_way = true;
    pc.fetch(stay_, description_, std::move(inputs));
  }
  if (!uploads_.empty() && upload_.is_due(now)) {
    // After a failure they go one by one, so that one damaged output holds up no other.
    upload_.items = upload_.failures > 0 ? 1 : std::min(uploads_.size(), blobs_per_transfer);
    std::vector<TaskBlob> outputs;
    for (std::size_t i = 0; i < upload_.items; ++i) {
      outputs.push_back({uploads_[i].index(), from_wire(uploads_[i].large_output())});
    }
    upload_.under_way = true;
    pc.upload(stay_, description_, std::move(outputs));
  }
  return std::min(unfetched_.empty() || fetch_.under_way ? never : fetch_.next_try,
                  uploads_.empty() || upload_.under_way ? never : upload_.next_try);
}

bool HeldJob::on_fetched(Instant now, const std::optional<Error>& failure) {
  fetch_.end(now, !failure);
  std::deque<Queued> tasks = std::exchange(files_here_ ? fetching_ : unfetched_, {});
  if (!failure) {
    for (Queued& queued : tasks) {
      const bool runnable = files_here_ || !queued.task.has_large_input();
      (runnable ? queue_ : unfetched_).push_back(std::move(queued));
    }
    files_here_ = true;
    return true;
  }
  // One bad transfer may be chance. Data that is bad twice is the task's trouble, not this PC's.
  if (failure->code() == ErrorCode::corrupt && fetch_.failures > 1) {
    for (const Queued& queued : tasks) fail(queued.task.index(), failure->what());
    fetch_.end(now, true);
    return true;
  }
  unfetched_.insert(unfetched_.begin(), std::move_iterator(tasks.begin()),
                    std::move_iterator(tasks.end()));
  // An outage may pass by itself; a disk that is too small does not.
  return failure->code() != ErrorCode::failed && fetch_.failures % most_failed_fetches != 0;
}

void HeldJob::on_uploaded(Instant now, const std::optional<Error>& failure) {
  upload_.end(now, !failure);
  const bool output_lost =
      failure && upload_.items == 1 &&
      (failure->code() == ErrorCode::corrupt || failure->code() == ErrorCode::not_found);
  if (failure && !output_lost) return;
  for (; upload_.items > 0; --upload_.items) {
    if (output_lost) give_back_task(uploads_.front().index());
    if (!output_lost) results_.push_back(std::move(uploads_.front()));
    uploads_.pop_front();
  }
}

std::optional<std::uint64_t> HeldJob::next_order() const {
  return queue_.empty() ? std::nullopt : std::optional(queue_.front().order);
}

std::optional<std::uint64_t> HeldJob::last_order() const {
  const std::deque<Queued>& last = unfetched_.empty() ? queue_ : unfetched_;
  return last.empty() ? std::nullopt : std::optional(last.back().order);
}

std::vector<wire::Task> HeldJob::take_batch(std::size_t slots) {
  const bool batches = description_->spec().warm() && task_micros_ > 0;
  const std::uint64_t share = (queue_.size() + slots - 1) / slots;
  const std::uint64_t size =
      batches ? std::min({1 + batch_micros / task_micros_, largest_batch, share}) : 1;
  std::vector<wire::Task> batch;
  batch.reserve(size);
  for (std::size_t bytes = 0; batch.size() < size && bytes < limits::batch_bytes;
       queue_.pop_front()) {
    const wire::Task& task = batch.emplace_back(std::move(queue_.front().task));
    bytes += weight(task) + task.large_input().size();
  }
  return batch;
}

void HeldJob::on_progress(Progress&& progress) {
  for (wire::Result& result : progress.results) {
    const std::uint64_t micros = std::min<std::uint64_t>(result.micros(), UINT32_MAX) + 1;
    task_micros_ = task_micros_ == 0 ? micros : (7 * task_micros_ + micros + 7) / 8;
    finish(std::move(result));
  }
  for (auto task = progress.unstarted.rbegin(); task != progress.unstarted.rend(); ++task) {
    if (!progress.fault.empty()) give_back_task(task->index());
    if (progress.fault.empty()) queue_.push_front({std::move(*task), 0});
  }
}

void HeldJob::finish(wire::Result&& result) {
  if (result.has_large_output()) newly_uploading_.add(result.index());
  (result.has_large_output() ? uploads_ : results_).push_back(std::move(result));
}

void HeldJob::fail(TaskIndex index, const std::string& why) {
  wire::Result result;
  result.set_index(index);
  result.set_failure(why.substr(0, limits::error_text));
  finish(std::move(result));
}

void HeldJob::give_back_task(TaskIndex index) {
  unreported_.remove(index);
  returned_.add(index);
}

std::uint64_t HeldJob::give_back(std::uint64_t count) {
  std::uint64_t given = 0;
  for (std::deque<Queued>* tasks : {&unfetched_, &queue_}) {
    for (; given < count && !tasks->empty(); ++given, tasks->pop_back()) {
      give_back_task(tasks->back().task.index());
    }
  }
  return given;
}

bool HeldJob::report(wire::Report& report) {
  const JobId job{description_->job()};
  if (results_.empty() && returned_.empty() && newly_uploading_.empty()) return false;
  if (!returned_.empty()) *report.add_returned() = job_tasks(job, std::exchange(returned_, {}));
  if (!newly_uploading_.empty()) {
    *report.add_uploading() = job_tasks(job, std::exchange(newly_uploading_, {}));
  }
  if (results_.empty()) return true;
  wire::JobResults& batch = *report.add_finished();
  batch.set_job(number(job));
  for (std::size_t bytes = 0; !results_.empty() && bytes < limits::batch_bytes;
       results_.pop_front()) {
    wire::Result& result = results_.front();
    bytes += weight(result);
    unreported_.remove(result.index());
    *batch.add_results() = result;
    reported_.insert_or_assign(reported_.end(), result.index(), std::move(result));
  }
  return true;
}

void HeldJob::settle(const RangeSet& tasks, Pc& pc) {
  RangeSet outputs;
  for (const Range range : tasks.ranges()) {
    auto result = reported_.lower_bound(range.first);
    for (; result != reported_.end() && result->first < range.end;
         result = reported_.erase(result)) {
      if (result->second.has_large_output()) outputs.add(result->first);
    }
  }
  outputs.remove(unreported_);  // a second run writes to the same place
  if (!outputs.empty()) pc.discard(stay_, std::move(outputs));
}

wire::Attach::Holding HeldJob::reattach() {
  for (auto& [index, result] : std::exchange(reported_, {})) {
    if (unreported_.contains(index)) continue;
    unreported_.add(index);
    results_.push_back(std::move(result));
  }
  returned_ = {};
  for (const wire::Result& result : uploads_) newly_uploading_.add(result.index());
  wire::Attach::Holding holding;
  holding.set_job(description_->job());
  holding.set_ticket(description_->ticket());
  *holding.mutable_tasks() = to_wire(unreported_);
  return holding;
}

bool HeldJob::has_results() const {
  return !uploads_.empty() || !results_.empty() || !reported_.empty();
}

Spool::Job HeldJob::save() const {
  Spool::Job saved;
  saved.set_job(description_->job());
  saved.set_ticket(description_->ticket());
  saved.set_stay(number(stay_));
  saved.mutable_results()->Add(uploads_.begin(), uploads_.end());
  saved.mutable_results()->Add(results_.begin(), results_.end());
  for (const auto& [index, result] : reported_) {
    if (!unreported_.contains(index)) *saved.add_results() = result;
  }
  return saved;
}

}  // namespace p2hp::worker
