#include "dispatcher/explain.hpp"

#include "dispatcher/fit.hpp"
#include "dispatcher/places.hpp"
#include "fdtp/schema/explanation.hpp"

namespace p2hp::dispatcher {
namespace {

void add_runs(Instant now, const Worker& worker, const Holding& holding,
              const wire::Explain& request, wire::Explanation& answer) {
  const std::uint64_t at_once =
      std::max<std::uint64_t>(worker.slots() / holding.width, holding.runs().size());
  answer.set_running(answer.running() + std::min(holding.unfinished(), at_once));
  for (const auto& [index, run] : holding.runs()) {
    if (request.has_index() && index != request.index()) continue;
    wire::RunningTask task;
    task.set_job(request.job());
    task.set_index(index);
    task.set_millis((now - run.started) / 1ms);
    if (run.first_progress) task.set_progress(run.progress);
    task.set_worker(worker.name);
    add_running(answer, task);
  }
}

/// It has a free slot, and the job's tasks wait for another PC because this one has failed them.
bool is_passed_over(Instant now, const Worker& worker, const Job& job) {
  const Holding* const holding = worker.holding_of(job.id);
  return holding != nullptr && !holding->suspect.empty() && holding->unfinished() == 0 &&
         worker.free_slots() > 0 && !job.queue.troubled().empty() &&
         job.failing_since <= now - heartbeat_interval;
}

void add_set_aside(const Worker& worker, const std::string& reason, Duration left,
                   wire::Explanation& answer) {
  if (answer.set_aside_size() == most_explained) return;
  wire::Explanation::SetAside& entry = *answer.add_set_aside();
  entry.set_worker(worker.name);
  entry.set_reason(reason);
  entry.set_millis_left(left / 1ms);
}

}  // namespace

wire::Explanation explain(Roster& roster, const wire::Explain& request, Outbox& out) {
  const JobId id{request.job()};
  const Job* const job = roster.find(id);
  const wire::Needs& needs = request.terms().needs();
  wire::Explanation answer;
  for (auto& [link, worker] : roster.workers) {
    if (const Holding* holding = worker.holding_of(id))
      add_runs(roster.now, worker, *holding, request, answer);
    const Pause* const pause = roster.pause_of(worker, id);
    if (pause != nullptr) {
      add_set_aside(worker, pause->reason(), pause->until() - roster.now, answer);
    } else if (job != nullptr && is_passed_over(roster.now, worker, *job)) {
      add_set_aside(worker, "tasks failed on it, and wait for another PC to try them", {}, answer);
    }
    if (worker.slots() == 0) continue;

    answer.set_workers(answer.workers() + 1);
    const bool has_files = job != nullptr && roster.has_shared_files(worker, *job);
    const Fit verdict = fit(request.terms(), worker.heartbeat, has_files, &answer);
    if (verdict == Fit::undecided) {
      answer.set_undecided_workers(answer.undecided_workers() + 1);
      places::look_for(roster.now, worker, needs, out);
    }
    if (verdict != Fit::yes) continue;
    answer.set_fit_workers(answer.fit_workers() + 1);
    if (pause == nullptr)
      answer.set_places(answer.places() + worker.slots() / width(needs, worker.heartbeat));
  }
  return answer;
}

LinkId runner_of(const Roster& roster, JobId id, TaskIndex index) {
  const auto job = roster.jobs.find(id);
  if (job == roster.jobs.end()) return LinkId::none;
  const auto twins = job->second.twins.find(index);
  if (twins != job->second.twins.end()) return twins->second.original;
  for (const LinkId link : job->second.holders) {
    if (roster.workers.at(link).holdings.at(id).tasks().contains(index)) return link;
  }
  return LinkId::none;
}

wire::WorkerList list_workers(const Roster& roster, const std::string& domain) {
  wire::WorkerList list;
  for (const auto& [link, worker] : roster.workers) {
    wire::WorkerStatus& status = *list.add_workers();
    status.set_name(worker.name);
    status.set_domain(domain);
    wire::WorkerHeartbeat& heartbeat = *status.mutable_heartbeat() = worker.heartbeat;
    // Fresher than the last heartbeat's figure.
    heartbeat.set_running(std::min(worker.demand, worker.slots()));
    heartbeat.clear_tasks();  // they are only their owners' to see
  }
  return list;
}

}  // namespace p2hp::dispatcher
