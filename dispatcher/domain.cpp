#include "dispatcher/domain.hpp"

#include <bit>

#include "dispatcher/checking/checks.hpp"
#include "dispatcher/checking/standings.hpp"
#include "dispatcher/checking/teller.hpp"
#include "dispatcher/dated_warrants.hpp"
#include "dispatcher/history/recording.hpp"
#include "dispatcher/intake.hpp"
#include "dispatcher/policies/blame.hpp"
#include "dispatcher/policies/copies.hpp"
#include "dispatcher/policies/gangs.hpp"
#include "dispatcher/policies/groups.hpp"
#include "dispatcher/policies/matching.hpp"
#include "dispatcher/policies/places.hpp"
#include "dispatcher/policies/preemption.hpp"
#include "dispatcher/policies/withholding.hpp"
#include "fdtp/identity/warrants.hpp"
#include "fdtp/schema/task.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::dispatcher {
namespace {

/// A worker that gave nothing back has started it all; asking again at once would only spin.
constexpr Duration recall_pause = 20ms;

/// After so many heartbeats in a row without its tasks, they are not just on their way to it.
constexpr unsigned most_empty_handed_heartbeats = 3;

constexpr std::size_t longest_heartbeat = 256 * limits::kibibyte;

/// Fewer workers can all come back at once.
constexpr std::size_t least_crowd = 256;

// What depends on the time, or on all workers together, is looked at so often.
constexpr Duration review_interval = 500ms;
constexpr Duration review_delay_after_change = 50ms;
constexpr Duration review_delay_per_worker = 50us;
constexpr std::size_t workers_rewoken_per_review = 1000;

constexpr int patrols_per_task = 10;
constexpr Duration patrol_pause_per_hundred_workers = 1s;

/// A patrol visits every worker. A small domain has one with every review; in a large one, what it
/// finds can wait for a small part of a task's length.
Duration pause_between_patrols(const Roster& roster) {
  Duration pause = patrol_pause_per_hundred_workers * (std::ssize(roster.workers) / 100);
  for (const auto& [id, job] : roster.jobs) {
    const Duration length =
        job.timing.is_known() ? job.timing.expected(Pace()) : roster.now - job.arrived;
    pause = std::min(pause, job.has_deadlines() ? Duration() : length / patrols_per_task);
  }
  return pause;
}

void watch_tasks(Instant now, Worker& worker) {
  for (const wire::RunningTask& task : worker.heartbeat.tasks()) {
    Holding* const holding = worker.holding_of(JobId{task.job()});
    if (holding == nullptr) continue;
    const Instant started = now - scaled(1ms, double(task.millis()));
    const History* const history = holding->job.queue.find_history(task.index());
    Run* const run =
        holding->watch(task.index(), {started, worker.width_of(holding->job, history)});
    if (run == nullptr) continue;
    run->started = started;
    run->advanced = std::max(run->advanced, started);
    if (task.has_progress()) run->on_progress(now, task.progress());
    worker.last_progress = std::max(worker.last_progress, run->advanced);
  }
}

wire::WorkerHeartbeat without_slots(wire::WorkerHeartbeat heartbeat) {
  heartbeat.clear_slots();
  heartbeat.clear_usual_slots();
  return heartbeat;
}

void forget_nearness_of_started_tasks(Job& job) {
  if (job.near_any.empty()) return;
  job.near_any = job.near_any & job.queue.untried();
  for (auto& [link, tasks] : job.near) tasks = tasks & job.near_any;
  std::erase_if(job.near, [](const auto& near) { return near.second.empty(); });
}

}  // namespace

void Domain::attach(const Link& from, const wire::Attach& request, Outbox& out) {
  dismiss(from.peer.name, {ErrorCode::stale, "this worker has connected again"}, out);
  Worker& worker = roster_.add_worker(from);
  set_heartbeat(worker, request.heartbeat());

  wire::Attached answer;
  for (const wire::Attach::Holding& held : request.holdings()) {
    if (!adopt(worker, held)) answer.add_ended_jobs(held.job());
  }
  watch_tasks(roster_.now, worker);
  out.send(from.id, wrap(std::move(answer)));
  if (worker.has_standing()) out.send(from.id, wrap(worker.standing()));
  withholding::follow_standing(roster_, worker, out);
  for (auto& [id, holding] : worker.holdings) {
    if (holding.job.is_group()) groups::on_held(worker, holding.job, holding.tasks(), out);
  }
  tell_size(from.id, out);
}

/// Workers spread their dials by it when they lose their links. All hear when it has doubled.
void Domain::tell_size(LinkId newcomer, Outbox& out) {
  const std::size_t size = std::bit_floor(roster_.workers.size());
  if (size < least_crowd) return;
  wire::Capacity notice;
  notice.set_workers(size);
  if (size <= told_size_) return out.send(newcomer, wrap(notice));
  told_size_ = size;
  for (const auto& [link, worker] : roster_.workers) out.send(link, wrap(notice));
}

/// False if the worker is to let go of the job.
bool Domain::adopt(Worker& worker, const wire::Attach::Holding& held) {
  Job* const job = roster_.find(JobId{held.job()});
  if (job == nullptr || !job->queue.description() || worker.standing().excluded() ||
      !is_ticket_for(held.ticket(), job->secret(), worker.name)) {
    return false;
  }
  Holding& holding = roster_.hold(worker, *job);
  RangeSet claimed = from_wire(held.tasks());
  RangeSet believed;
  for (const wire::Warrant& warrant : held.warrants()) {
    const std::optional<Errand> errand = read_dated_warrant(job->secret(), worker.name, warrant);
    if (!errand) continue;
    const RangeSet tasks = claimed.take(errand->tasks);
    holding.add(tasks, std::min(roster_.now, roster_.clock.instant_of(errand->given)));
    believed.add(tasks);
  }
  copies::pair_up(roster_, worker, *job, believed);
  roster_.edit(job->id).queue.on_returned(roster_.now, believed);
  roster_.unclaimed[job->id].add(believed);
  return true;
}

void Domain::detach(LinkId link) {
  if (!has(link)) return;
  roster_.remove_worker(roster_.workers.at(link));
  if (2 * roster_.workers.size() < told_size_) told_size_ /= 2;
  review_soon();
}

void Domain::dismiss(const std::string& name, const Error& reason, Outbox& out) {
  const Worker* const worker = roster_.find(name);
  if (worker == nullptr) return;
  out.close(worker->link, reason);
  detach(worker->link);
}

void Domain::dismiss_all(const Error& reason, Outbox& out) {
  while (!roster_.workers.empty()) dismiss(roster_.workers.begin()->second.name, reason, out);
}

void Domain::set_heartbeat(Worker& worker, const wire::WorkerHeartbeat& heartbeat) {
  if (std::max(heartbeat.slots(), heartbeat.usual_slots()) > limits::slots ||
      heartbeat.ByteSizeLong() > longest_heartbeat) {
    throw Error(ErrorCode::protocol, "a heartbeat is past the limits");
  }
  const std::uint64_t slots = worker.slots();
  const bool rested = worker.rests();
  const wire::Software& before = worker.heartbeat.software();
  const wire::Software& after = heartbeat.software();
  if (after.SerializeAsString() != before.SerializeAsString()) {
    review_soon();
    if (after.network() != before.network() || !std::ranges::equal(after.users(), before.users()))
      blame::forget_refusals(worker);
  }
  roster_.set_heartbeat(worker,
                        worker.standing().excluded() ? without_slots(heartbeat) : heartbeat);
  if (worker.slots() != slots) review_soon();
  if (!rested && !worker.rests()) return;
  roster_.unreserve(worker);
  worker.is_overdue = false;
  worker.last_progress = roster_.now;
  for (auto& [id, holding] : worker.holdings) holding.excuse_until(roster_.now);
}

void Domain::on_heartbeat(LinkId from, const wire::WorkerHeartbeat& heartbeat) {
  Worker& worker = roster_.workers.at(from);
  set_heartbeat(worker, heartbeat);
  watch_tasks(roster_.now, worker);
  roster_.wake(worker);
  const bool empty_handed = heartbeat.held() == 0 && worker.unfinished > 0;
  worker.empty_handed_heartbeats = empty_handed ? worker.empty_handed_heartbeats + 1 : 0;
  if (worker.empty_handed_heartbeats == most_empty_handed_heartbeats) {
    throw Error(ErrorCode::unavailable, "the worker " + worker.name + " does not run its tasks");
  }
}

/// What it says of a job that has ended is passed over; the worker is being told.
void Domain::on_report(LinkId from, wire::Report&& report, Outbox& out) {
  Worker& worker = roster_.workers.at(from);
  worker.empty_handed_heartbeats = 0;
  for (wire::JobResults& batch : *report.mutable_finished()) {
    if (Holding* holding = worker.holding_of(JobId{batch.job()}))
      take_in(roster_, worker, *holding, std::move(batch), results_, out);
  }
  for (const wire::Report::Refusal& refusal : report.refusals()) {
    if (Holding* holding = worker.holding_of(JobId{refusal.job()})) {
      blame::on_refusal(roster_, worker, *holding, refusal.reason(), out);
      review_soon();
    }
  }
  for (const wire::JobTasks& returned : report.returned()) {
    if (Holding* holding = worker.holding_of(JobId{returned.job()}))
      take_returned(worker, *holding, from_wire(returned.tasks()), out);
  }
  for (const wire::JobTasks& uploading : report.uploading()) {
    if (Holding* holding = worker.holding_of(JobId{uploading.job()}))
      holding->vacate(from_wire(uploading.tasks()));
  }
  if (report.recall_answered())
    worker.next_recall = report.returned().empty() ? roster_.now + recall_pause : roster_.now;
  roster_.wake(worker);
}

/// A worker that has trouble with a job stops offering slots, and then gives that job back unasked.
void Domain::take_returned(Worker& worker, Holding& holding, const RangeSet& tasks, Outbox& out) {
  if (holding.job.is_group()) return groups::on_returned(roster_, worker, holding, tasks, results_);
  if (worker.next_recall != never && worker.heartbeat.slots() == 0 && !worker.rests() &&
      !((tasks & holding.tasks()) - holding.preempted).empty()) {
    holding.bar.relent();  // its trouble may well be a passing outage
    blame::bar(roster_, worker, holding, "it could not set the job's tasks up; its log says why",
               out);
  }
  // The time of a task that it has ended must not make the next one look stuck.
  if (!(tasks & holding.preempted).empty()) worker.last_progress = roster_.now;
  record_interruption(roster_, worker, holding, tasks);
  roster_.release(worker, holding, tasks);
}

void Domain::on_standing(const wire::Standing& standing, Outbox& out) {
  standings::learn(roster_, standing, out);
  review_soon();
}

void Domain::on_committed(const wire::Committed& committed, Outbox& out) {
  std::map<JobId, RangeSet> refused;
  for (const wire::JobTasks& job : committed.refused())
    refused[JobId{job.job()}] = from_wire(job.tasks());

  std::map<LinkId, wire::Settled> acknowledgements;
  for (const ResultLog::Entry& entry : results_.end_commit()) {
    for (const std::string& liar : entry.liars) standings::on_accusation_recorded(roster_, liar);
    if (entry.tasks.empty()) continue;
    for (const std::string& author : entry.authors) {
      if (const Worker* worker = roster_.find(author))
        *acknowledgements[worker->link].add_jobs() = job_tasks(entry.job, entry.tasks);
    }
    if (!roster_.jobs.contains(entry.job)) continue;
    Job& job = roster_.edit(entry.job);
    job.queue.settle(entry.tasks - refused[entry.job]);
    job.queue.reopen(entry.tasks & refused[entry.job]);
    if (job.ballots.empty()) continue;
    Teller teller(roster_, job, out);
    teller.discard(entry.tasks - refused[entry.job]);  // they have failed or expired
    teller.close(results_);
  }
  for (auto& [worker, settled] : acknowledgements) out.send(worker, wrap(std::move(settled)));
}

/// Such a worker attaches again, and is then told to let go of all that it holds.
void Domain::drop_the_excluded(Outbox& out) {
  while (!roster_.newly_excluded.empty()) {
    const std::string name = roster_.newly_excluded.extract(roster_.newly_excluded.begin()).value();
    dismiss(name, {ErrorCode::unavailable, "this worker is excluded from work"}, out);
    for (auto& [id, job] : roster_.jobs) {
      if (job.ballots.empty()) continue;
      Teller teller(roster_, job, out);
      teller.strike(roster_.reputations.at(name).standing);
      teller.close(results_);
    }
  }
}

void Domain::refresh_jobs() {
  const auto end = roster_.alarms.upper_bound({roster_.now, JobId{UINT64_MAX}});
  for (auto alarm = roster_.alarms.begin(); alarm != end; ++alarm)
    roster_.changed.insert(alarm->second);
  const std::int64_t reading = roster_.clock.reading_at(roster_.now);
  for (const JobId id : std::exchange(roster_.changed, {})) {
    Job& job = roster_.jobs.at(id);
    job.queue.expire(roster_.now);
    if (job.queue.next_expiry() <= reading) {
      ResultLog::Entry expired{.job = id};
      job.queue.take_expired(reading).for_each(
          [&](TaskIndex index) { expired.add(expired_result(index)); });
      results_.add(std::move(expired));
    }
    roster_.refresh(job);
  }
}

Instant Domain::advance(Outbox& out) {
  drop_the_excluded(out);
  const bool reviews = roster_.now >= next_review_;
  const bool patrols = reviews && roster_.now >= last_patrol_ + pause_between_patrols(roster_);
  if (patrols) places::find_extremes(roster_);
  if (reviews) next_recounted_ = places::recount(roster_, next_recounted_, out);
  refresh_jobs();
  Instant due = never;
  if (!results_.is_full()) {
    gangs::seat(roster_, out);
    matching::feed_all(roster_, out);
    if (reviews) review(patrols, out);
    due = groups::advance(roster_, results_, out);
    due = std::min(due, matching::take_back(roster_, out));
  }
  if (reviews) next_review_ = roster_.now + review_interval;
  if (patrols) last_patrol_ = roster_.now;
  roster_.chronicle.odometer.set_slots(roster_.now, roster_.busy_slots, roster_.slots);
  if (!roster_.alarms.empty()) due = std::min(due, roster_.alarms.begin()->first);
  return roster_.jobs.empty() && useless_slots_ == 0 ? due : std::min(due, next_review_);
}

void Domain::review(bool patrols, Outbox& out) {
  if (patrols) blame::review(roster_);
  checks::review(roster_, results_, out);
  refresh_jobs();
  for (auto& [id, job] : roster_.jobs) forget_nearness_of_started_tasks(job);
  if (!roster_.shares.in_turn(roster_.now).empty()) {
    rewake_workers();
    matching::feed_all(roster_, out);
    copies::give_way(roster_, out);
  }
  if (patrols) patrol(out);
  preemption::make_room(roster_, out);
  refresh_jobs();
}

/// Pauses end and patience runs out, and no message tells of that.
void Domain::rewake_workers() {
  if (roster_.idle.empty() && roster_.shallow.empty()) return;
  auto next = roster_.workers.upper_bound(last_rewoken_);
  for (auto left = std::min(workers_rewoken_per_review, roster_.workers.size()); left > 0; --left) {
    if (next == roster_.workers.end()) next = roster_.workers.begin();
    roster_.woken.insert(last_rewoken_ = next++->first);
  }
}

void Domain::patrol(Outbox& out) {
  useless_slots_ = 0;
  for (auto& [link, worker] : roster_.workers) {
    preemption::give_up_on_stuck_tasks(roster_, worker);
    worker.is_overdue = copies::is_overdue(roster_.now, worker);
    if (worker.is_overdue) useless_slots_ += std::min(worker.slots(), worker.demand);
    if (worker.reputation.set_aside.holds(roster_.now)) useless_slots_ += worker.free_slots();
  }
  copies::relieve_the_slow(roster_, out);
}

void Domain::review_soon() {
  const Duration delay =
      std::max(review_delay_after_change, review_delay_per_worker * std::ssize(roster_.workers));
  next_review_ = std::min(next_review_, roster_.now + delay);
}

wire::Capacity Domain::capacity() const {
  wire::Capacity capacity;
  capacity.set_workers(roster_.workers.size());
  capacity.set_slots(roster_.slots);
  capacity.set_overdue_slots(useless_slots_);
  for (const auto& [id, job] : roster_.jobs) {
    if (job.places) (*capacity.mutable_places())[number(id)] = *job.places;
  }
  return capacity;
}

}  // namespace p2hp::dispatcher
