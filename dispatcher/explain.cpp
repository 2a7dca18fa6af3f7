#include "dispatcher/explain.hpp"

#include "dispatcher/checking/checks.hpp"
#include "dispatcher/policies/fit.hpp"
#include "dispatcher/policies/lifetimes.hpp"
#include "dispatcher/policies/places.hpp"
#include "fdtp/schema/explanation.hpp"
#include "fdtp/schema/node_state.hpp"

namespace p2hp::dispatcher {
namespace {

/// Of one domain, so that its list of workers fits a frame.
constexpr std::size_t most_tasks_listed = 50'000;

void add_runs(Instant now, const Worker& worker, const Holding& holding,
              const wire::Explain& request, wire::Explanation& answer) {
  if (worker.rests()) return;
  const std::uint64_t at_once =
      std::max<std::uint64_t>(worker.heartbeat.slots() / holding.width, holding.runs().size());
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

void add_fitness(Roster& roster, Worker& worker, const wire::Explain& request,
                 wire::Explanation& answer, Outbox& out) {
  const JobId id{request.job()};
  const Job* const job = roster.find(id);
  const wire::Needs& needs = request.terms().needs();
  const bool has_files = job != nullptr && roster.has_shared_files(worker, *job);
  Fit verdict = fit(request.terms(), worker.heartbeat, has_files, &answer);
  if (!lifetimes::has_time_for(roster.now, worker, needs, job, &answer)) verdict = Fit::no;
  if (verdict == Fit::undecided) places::look_for(roster.now, worker, needs, out);
  if (worker.rests() && verdict != Fit::no) {
    add_rest(answer, worker.heartbeat.rest());
    return answer.set_resting_workers(answer.resting_workers() + 1);
  }

  answer.set_workers(answer.workers() + 1);
  if (verdict == Fit::undecided) answer.set_undecided_workers(answer.undecided_workers() + 1);
  if (verdict != Fit::yes) return;
  answer.set_fit_workers(answer.fit_workers() + 1);
  if (roster.pause_of(worker, id) == nullptr)
    answer.set_places(answer.places() + worker.slots() / width(needs, worker.heartbeat));
}

/// Of tasks that are too brief to be watched, one stands for its job's.
void list_tasks(Instant now, const Worker& worker, std::size_t most, wire::WorkerHeartbeat& shown) {
  for (const auto& [id, holding] : worker.holdings) {
    const auto add = [&, &job = holding.job](TaskIndex index, Duration age) {
      if (std::size_t(shown.tasks_size()) == most) return;
      wire::RunningTask& task = *shown.add_tasks();
      task.set_job(number(job.id));
      task.set_index(index);
      task.set_millis(age / 1ms);
      task.set_worker(worker.name);
      task.set_owner(job.terms().owner());
    };
    for (const auto& [index, run] : holding.runs()) add(index, now - run.started);
    if (holding.runs().empty() && holding.unfinished() > 0)
      add(holding.unfinished_tasks().lowest(), {});
  }
}

}  // namespace

wire::Explanation explain(Roster& roster, const wire::Explain& request, Outbox& out) {
  const JobId id{request.job()};
  const Job* const job = roster.find(id);
  wire::Explanation answer;
  for (auto& [link, worker] : roster.workers) {
    if (const Holding* holding = worker.holding_of(id))
      add_runs(roster.now, worker, *holding, request, answer);
    if (worker.is_withheld) {
      add_set_aside(worker, withheld_text(worker.standing().node()), {}, answer);
      answer.set_withheld_workers(answer.withheld_workers() + 1);
      continue;
    }
    if (worker.standing().excluded()) {
      add_set_aside(worker, "it is excluded: its results differed from other PCs'", {}, answer);
    } else if (const Pause* pause = roster.pause_of(worker, id)) {
      add_set_aside(worker, pause->reason(), pause->until() - roster.now, answer);
    } else if (job != nullptr && is_passed_over(roster.now, worker, *job)) {
      add_set_aside(worker, "tasks failed on it, and wait for another PC to try them", {}, answer);
    }
    if (usual_slots(worker.heartbeat) > 0) add_fitness(roster, worker, request, answer, out);
  }
  const wire::Checking& rule = request.terms().checking();
  if (needs_agreement(rule))
    checks::add_obstacles(checks::jury_for(roster, id, request.terms()), rule, answer);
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

wire::WorkerList list_workers(const Roster& roster, const std::string& domain,
                              bool without_equipment) {
  wire::WorkerList list;
  for (const auto& [link, worker] : roster.workers) {
    wire::WorkerStatus& status = *list.add_workers();
    status.set_name(worker.name);
    status.set_domain(domain);
    if (const Pause& pause = worker.reputation.set_aside; pause.holds(roster.now))
      status.set_set_aside_millis(1 + (pause.until() - roster.now) / 1ms);
    wire::WorkerHeartbeat& heartbeat = *status.mutable_heartbeat();
    if (without_equipment) {
      heartbeat.set_slots(worker.heartbeat.slots());
      heartbeat.set_usual_slots(worker.heartbeat.usual_slots());
      heartbeat.set_rest(worker.heartbeat.rest());
      // `p2hp workers` shows these four.
      heartbeat.mutable_hardware()->set_cores(worker.heartbeat.hardware().cores());
      heartbeat.mutable_hardware()->set_memory_bytes(worker.heartbeat.hardware().memory_bytes());
      heartbeat.mutable_software()->set_version(worker.heartbeat.software().version());
      heartbeat.mutable_software()->set_sandbox(worker.heartbeat.software().sandbox());
    } else {
      heartbeat = worker.heartbeat;
    }
    // Fresher than the last heartbeat's figure.
    heartbeat.set_running(std::min<std::uint64_t>(worker.demand, worker.heartbeat.slots()));
    heartbeat.set_slots(worker.slots());
    if (worker.ends != never)
      heartbeat.set_millis_left(std::max(worker.ends - roster.now, Duration::zero()) / 1ms);
    heartbeat.clear_tasks();
    list_tasks(roster.now, worker, 1 + most_tasks_listed / roster.workers.size(), heartbeat);
  }
  return list;
}

}  // namespace p2hp::dispatcher
