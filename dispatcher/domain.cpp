#include "dispatcher/domain.hpp"

#include "dispatcher/fit.hpp"
#include "fdtp/schema/explanation.hpp"
#include "fdtp/schema/task.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::dispatcher {
namespace {

/// A worker that gave nothing back has started it all; asking again at once would only spin.
constexpr Duration recall_pause = 20ms;

constexpr Duration unfit_time = 30s;

/// After so many heartbeats in a row without its tasks, they are not just on their way to it.
constexpr unsigned most_empty_handed_heartbeats = 3;

constexpr std::size_t longest_heartbeat = 256 * limits::kibibyte;

}  // namespace

std::uint64_t Domain::Worker::unfinished() const {
  std::uint64_t count = 0;
  for (const auto& [job, holding] : holdings) count += holding.unfinished();
  return count;
}

void Domain::attach(Instant now, const Link& from, const wire::Attach& request, Outbox& out) {
  dismiss(from.peer.name, {ErrorCode::stale, "this worker has connected again"}, out);
  links_by_name_[from.peer.name] = from.id;
  Worker& worker =
      workers_[from.id] = {.link = from.id, .name = from.peer.name, .last_progress = now};

  wire::Attached answer;
  for (const wire::Attach::Holding& held : request.holdings()) {
    const auto job = jobs_.find(JobId{held.job()});
    if (job == jobs_.end() || !job->second.description() ||
        Digest::of(job->second.description()->ticket()) != Digest::of(held.ticket())) {
      answer.add_ended_jobs(held.job());
      continue;
    }
    const RangeSet tasks = from_wire(held.tasks());
    worker.holdings[job->first].tasks.add(tasks);
    job->second.adopt(tasks);
  }
  set_heartbeat(worker, request.heartbeat());
  out.send(from.id, wrap(std::move(answer)));
}

void Domain::detach(LinkId link) {
  const auto entry = workers_.extract(link);
  if (entry.empty()) return;
  const Worker& worker = entry.mapped();
  for (const auto& [job, holding] : worker.holdings) jobs_.at(job).put_back(holding.tasks);
  slots_ -= worker.slots();
  links_by_name_.erase(worker.name);
  for (std::set<LinkId>* group : {&idle_, &shallow_, &queueing_}) group->erase(link);
}

void Domain::dismiss(const std::string& name, const Error& reason, Outbox& out) {
  const auto worker = links_by_name_.find(name);
  if (worker == links_by_name_.end()) return;
  out.close(worker->second, reason);
  detach(worker->second);
}

void Domain::dismiss_all(const Error& reason, Outbox& out) {
  while (!workers_.empty()) dismiss(workers_.begin()->second.name, reason, out);
}

void Domain::set_heartbeat(Worker& worker, const wire::WorkerHeartbeat& heartbeat) {
  if (heartbeat.slots() > limits::slots || heartbeat.ByteSizeLong() > longest_heartbeat) {
    throw Error(ErrorCode::protocol, "a heartbeat is past the limits");
  }
  slots_ = slots_ - worker.slots() + heartbeat.slots();
  worker.heartbeat = heartbeat;
  classify(worker);
}

void Domain::on_heartbeat(LinkId from, const wire::WorkerHeartbeat& heartbeat) {
  Worker& worker = workers_.at(from);
  set_heartbeat(worker, heartbeat);
  const bool empty_handed = heartbeat.held() == 0 && worker.unfinished() > 0;
  worker.empty_handed_heartbeats = empty_handed ? worker.empty_handed_heartbeats + 1 : 0;
  if (worker.empty_handed_heartbeats == most_empty_handed_heartbeats) {
    throw Error(ErrorCode::unavailable, "the worker " + worker.name + " does not run its tasks");
  }
}

Domain::Holding* Domain::holding_of(Worker& worker, JobId job) {
  const auto holding = worker.holdings.find(job);
  return holding == worker.holdings.end() ? nullptr : &holding->second;
}

void Domain::on_report(Instant now, LinkId from, wire::Report&& report, Outbox& out) {
  Worker& worker = workers_.at(from);
  worker.empty_handed_heartbeats = 0;
  for (wire::JobResults& batch : *report.mutable_finished()) {
    take_results(now, worker, std::move(batch), out);
  }
  for (const wire::JobTasks& returned : report.returned()) {
    if (Holding* holding = holding_of(worker, JobId{returned.job()})) {
      jobs_.at(JobId{returned.job()}).put_back(holding->tasks.take(from_wire(returned.tasks())));
      const bool unasked = worker.next_recall != never;
      if (unasked && worker.slots() == 0) holding->unfit_until = now + unfit_time;
    }
  }
  for (const wire::JobTasks& uploading : report.uploading()) {
    if (Holding* holding = holding_of(worker, JobId{uploading.job()})) {
      holding->uploading.add(from_wire(uploading.tasks()));
    }
  }
  for (auto& [job, holding] : worker.holdings)
    holding.uploading = holding.uploading & holding.tasks;
  if (report.recall_answered())
    worker.next_recall = report.returned().empty() ? now + recall_pause : now;
  classify(worker);
}

/// A worker answers only for tasks that it holds.
void Domain::take_results(Instant now, Worker& worker, wire::JobResults&& batch, Outbox& out) {
  const JobId id{batch.job()};
  Holding* holding = holding_of(worker, id);
  if (holding == nullptr) return;  // the job has ended, and the worker is being told
  for (const wire::Result& result : batch.results()) check_result(result);
  worker.last_progress = now;

  ResultLog::Entry final{.worker = worker.link, .job = id};
  for (const wire::Checkpoint& checkpoint : batch.checkpoints()) {
    check_checkpoint(checkpoint);
    if (!holding->tasks.contains(checkpoint.index())) continue;
    jobs_.at(id).keep(checkpoint);
    final.add(checkpoint);
  }
  RangeSet unwanted;
  RangeSet to_retry;
  for (wire::Result& result : *batch.mutable_results()) {
    const TaskIndex index = result.index();
    if (!holding->tasks.contains(index)) {
      unwanted.add(index);
      continue;
    }
    holding->tasks.remove(index);
    holding->uploading.remove(index);
    if (jobs_.at(id).finish(result, worker.name, worker.heartbeat.hardware().memory_bytes())) {
      final.add(std::move(result));
    } else {
      to_retry.add(index);
    }
  }
  unwanted.add(to_retry);
  unwanted.remove(final.tasks);
  results_.add(std::move(final));
  if (unwanted.empty()) return;
  wire::Settled settled;
  *settled.add_jobs() = job_tasks(id, unwanted);
  out.send(worker.link, wrap(std::move(settled)));
  to_retry.for_each([&](TaskIndex index) { retry(now, worker, id, index, out); });
}

/// The next try prefers another PC: an idle one, or else the next in line.
void Domain::retry(Instant now, const Worker& failed_on, JobId job, TaskIndex index, Outbox& out) {
  const auto is_other = [&](LinkId link) { return link != failed_on.link; };
  const auto idle = std::ranges::find_if(idle_, is_other);
  auto other = idle != idle_.end() ? workers_.find(*idle) : workers_.upper_bound(failed_on.link);
  if (other == workers_.end()) other = workers_.begin();

  JobQueue& queue = jobs_.at(job);
  const RangeSet task{{index, index + 1}};
  queue.put_back(task);
  if (is_other(other->first) && other->second.slots() > 0) {
    assign(now, other->second, job, queue.take_ready(task), out);
  }
}

void Domain::end_job(JobId job, Outbox& out) {
  for (auto& [link, worker] : workers_) {
    if (worker.holdings.erase(job) == 0) continue;
    out.send(link, wrap(job_ended(job)));
    classify(worker);
  }
}

wire::Explanation Domain::explain(Instant, const wire::Explain& request, Outbox& out) {
  wire::Explanation answer;
  for (auto& [link, worker] : workers_) {
    if (worker.slots() == 0) continue;
    answer.set_workers(answer.workers() + 1);
    const Holding* holding = holding_of(worker, JobId{request.job()});
    const Fit verdict = fit(request.terms(), worker.heartbeat, holding != nullptr, &answer);
    const std::uint64_t places = worker.slots() / width(request.terms().needs(), worker.heartbeat);
    if (verdict == Fit::undecided) {
      answer.set_undecided_workers(answer.undecided_workers() + 1);
      wire::LookFor look;
      *look.mutable_programs() = request.terms().needs().programs();
      out.send(link, wrap(look));
    } else if (verdict == Fit::yes) {
      answer.set_fit_workers(answer.fit_workers() + 1);
      answer.set_places(answer.places() + places);
    }
    if (holding) answer.set_running(answer.running() + std::min(places, holding->unfinished()));
    for (wire::RunningTask task : worker.heartbeat.tasks()) {
      if (task.job() != request.job() || (request.has_index() && task.index() != request.index()))
        continue;
      task.set_worker(worker.name);
      add_running(answer, task);
    }
  }
  return answer;
}

LinkId Domain::runner_of(JobId job, TaskIndex index) const {
  for (const auto& [link, worker] : workers_) {
    const auto holding = worker.holdings.find(job);
    if (holding != worker.holdings.end() && holding->second.tasks.contains(index)) return link;
  }
  return LinkId::none;
}

wire::Capacity Domain::capacity() const {
  wire::Capacity capacity;
  capacity.set_workers(workers_.size());
  capacity.set_slots(slots_);
  capacity.set_overdue_slots(overdue_slots_);
  return capacity;
}

wire::WorkerList Domain::list(const std::string& domain) const {
  wire::WorkerList list;
  for (const auto& [link, worker] : workers_) {
    wire::WorkerStatus& status = *list.add_workers();
    status.set_name(worker.name);
    status.set_domain(domain);
    *status.mutable_heartbeat() = worker.heartbeat;
    // Fresher than the last heartbeat's figure.
    status.mutable_heartbeat()->set_running(std::min(worker.unfinished(), worker.slots()));
  }
  return list;
}

}  // namespace p2hp::dispatcher
