#include "dispatcher/roster.hpp"

#include <algorithm>
#include <cmath>

#include "dispatcher/dated_warrants.hpp"
#include "dispatcher/history/recording.hpp"
#include "dispatcher/policies/fit.hpp"
#include "dispatcher/policies/groups.hpp"
#include "dispatcher/policies/lifetimes.hpp"
#include "fdtp/identity/warrants.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::dispatcher {
namespace {

constexpr std::size_t holders_per_task = 3;

template <typename Member>
void set_member(std::set<Member>& group, const Member& member, bool belongs) {
  if (belongs) group.insert(member);
  if (!belongs) group.erase(member);
}

void set_since(Instant& since, Instant now, bool holds) {
  since = holds ? std::min(since, now) : never;
}

}  // namespace

Job& Roster::edit(JobId id) {
  const auto [entry, is_new] = jobs.try_emplace(id);
  Job& job = entry->second;
  job.id = id;
  if (is_new) job.arrived = now;
  changed.insert(id);
  return job;
}

Job* Roster::find(JobId id) {
  const auto job = jobs.find(id);
  return job == jobs.end() ? nullptr : &job->second;
}

void Roster::describe(Job& job, wire::JobDescription description) {
  // A retry drops a deadline that has passed, and workers must not keep to it.
  if (job.owner != nullptr && job.terms().has_deadline() != description.terms().has_deadline()) {
    for (const LinkId link : job.holders) workers.at(link).holdings.at(job.id).described = false;
  }
  job.owner = &shares.of(description.terms());
  job.shared_files = marks_of(description.spec());
  groups::describe(*this, job, description);
  job.queue.describe(std::move(description));
}

void Roster::add_inputs(Job& job, wire::Inputs&& inputs) {
  for (const wire::Task& task : inputs.tasks()) {
    const std::vector<Mark> files = marks_of(task);
    if (files.empty()) continue;
    for (const LinkId holder : locality.holders(files.front(), holders_per_task)) {
      if (!workers.contains(holder)) continue;
      job.near[holder].add(task.index());
      job.near_any.add(task.index());
    }
  }
  job.queue.add_inputs(std::move(inputs));
}

bool Roster::has_expired(const Job& job) const {
  return job.terms().deadline().hard() && job.terms().deadline().due() <= clock.reading_at(now);
}

void Roster::refresh(Job& job) {
  Instant alarm = job.queue.expire(now);
  const bool may_run =
      job.owner != nullptr && job.places != 0 && !has_expired(job) && !job.terms().on_hold();
  const bool is_ready = may_run && job.queue.ready() > 0;
  const bool lacks_inputs = may_run && !job.queue.without_input().empty();
  if (is_ready && job.ready_since == never) fresh.insert(job.id);
  set_since(job.ready_since, now, is_ready);
  set_since(job.starved_since, now, lacks_inputs && !is_ready);
  line_up(job, is_ready || lacks_inputs);
  if (!is_ready) cancel_reservations(job);

  set_member(unread, job.id, job.owner == nullptr || lacks_inputs);
  set_member(owing, job.id, job.queue.owed() > 0);
  input_bytes += job.queue.input_bytes();
  input_bytes -= std::exchange(job.counted_input_bytes, job.queue.input_bytes());
  ballot_bytes += job.ballots.bytes();
  ballot_bytes -= std::exchange(job.counted_ballot_bytes, job.ballots.bytes());

  std::int64_t expiry = job.queue.next_expiry();
  if (may_run && job.terms().deadline().hard())
    expiry = std::min(expiry, job.terms().deadline().due());
  if (expiry != undated) alarm = std::min(alarm, clock.instant_of(expiry));
  set_alarm(job, alarm);
}

void Roster::line_up(Job& job, bool waits) {
  std::optional<Precedence> next;
  if (waits) next = Precedence::of(job.id, job.terms(), job.queue.soonest_due());
  if (next == job.precedence) return;
  if (next) shares.add_waiting(now, *job.owner, *next);
  if (job.precedence) job.owner->waiting.erase(*job.precedence);
  job.precedence = next;
}

void Roster::set_alarm(Job& job, Instant alarm) {
  if (alarm == job.alarm) return;
  alarms.erase({std::exchange(job.alarm, alarm), job.id});
  if (alarm != never) alarms.emplace(alarm, job.id);
}

void Roster::end_job(JobId id, Outbox& out) {
  Job* const job = find(id);
  if (job == nullptr) return;
  for (const LinkId link : job->holders) {
    Worker& worker = workers.at(link);
    record_interruption(*this, worker, worker.holdings.at(id), worker.holdings.at(id).tasks());
    shares.add_parts(now, *job->owner, -worker.holdings.extract(id).mapped().counted_parts);
    out.send(link, wrap(job_ended(id)));
    wake(worker);
  }
  line_up(*job, false);
  set_alarm(*job, never);
  cancel_reservations(*job);
  input_bytes -= job->counted_input_bytes;
  ballot_bytes -= job->counted_ballot_bytes;
  if (job->places) ++places_version;
  for (std::set<JobId>* group : {&changed, &fresh, &unread, &owing, &groups}) group->erase(id);
  unclaimed.erase(id);
  jobs.erase(id);
}

Worker& Roster::add_worker(const Link& link) {
  const std::string& name = link.peer.name;
  links_by_name_[name] = link.id;
  moved.insert(name);
  const Worker worker{
      .link = link.id, .name = name, .reputation = reputations[name], .last_progress = now};
  return workers.emplace(link.id, worker).first->second;
}

void Roster::remove_worker(Worker& worker) {
  lifetimes::learn_from_end(now, worker);
  for (auto& [id, holding] : worker.holdings) {
    record_interruption(*this, worker, holding, holding.tasks());
    release(worker, holding, RangeSet(holding.tasks()));
    shares.add_parts(now, *holding.job.owner, -holding.counted_parts);
    holding.job.holders.erase(worker.link);
  }
  unreserve(worker);
  unseat(worker);
  queueing.erase(worker.link);
  woken.erase(worker.link);
  withheld.erase(worker.link);
  moved.insert(worker.name);
  slots -= worker.slots();
  busy_slots -= worker.busy_slots;
  links_by_name_.erase(worker.name);
  workers.erase(LinkId{worker.link});
}

Worker* Roster::find(const std::string& name) {
  const auto link = links_by_name_.find(name);
  return link == links_by_name_.end() ? nullptr : &workers.at(link->second);
}

void Roster::set_heartbeat(Worker& worker, const wire::WorkerHeartbeat& heartbeat) {
  slots -= worker.slots();
  worker.heartbeat = heartbeat;
  slots += worker.slots();
  least_free_disk = std::min(least_free_disk, heartbeat.hardware().free_disk_bytes());
  if (heartbeat.has_millis_left()) worker.ends = now + scaled(1ms, double(heartbeat.millis_left()));
  has_choosy_workers = has_choosy_workers || worker.is_choosy();
}

void Roster::set_withheld(Worker& worker, bool is_withheld) {
  slots -= worker.slots();
  worker.is_withheld = is_withheld;
  slots += worker.slots();
  set_member(withheld, worker.link, is_withheld);
  if (is_withheld) unreserve(worker);
}

void Roster::unseat(const Worker& worker) {
  for (std::set<Worker::Seat>* group : {&by_pace, &idle, &shallow}) group->erase(worker.seat);
}

void Roster::tally(Worker& worker) {
  worker.unfinished = worker.demand = worker.watched_slots = 0;
  worker.parts = 0;
  for (auto& [id, holding] : worker.holdings) {
    worker.unfinished += holding.unfinished();
    worker.demand += holding.brief_demand() + holding.watched_slots();
    worker.watched_slots += holding.watched_slots();
    worker.parts += holding.brief_parts(worker.round_trip()) +
                    std::int64_t(holding.watched_slots()) * parts_per_slot;
  }
  const std::uint64_t busy = std::min(worker.demand, worker.slots());
  busy_slots += busy - std::exchange(worker.busy_slots, busy);
  count_use(worker, BriefTasks::fill_their_slots);
  if (const Worker::Seat seat{worker.pace().grade(), worker.link}; seat != worker.seat) {
    unseat(worker);
    by_pace.insert(worker.seat = seat);
  }
  // Topping up only at half makes for fewer, larger batches.
  const bool runs_low =
      worker.room() > 0 && 2 * worker.brief_parts() <= std::int64_t(worker.room()) * parts_per_slot;
  set_member(idle, worker.seat, worker.free_slots() > 0);
  set_member(shallow, worker.seat, worker.free_slots() == 0 && runs_low);
  set_member(queueing, worker.link,
             worker.demand > worker.slots() && !worker.rests() && !worker.is_withheld);
}

void Roster::count_use(Worker& worker, BriefTasks brief) {
  double factor = 1;
  if (brief == BriefTasks::fill_their_slots && worker.brief_parts() > 0) {
    const std::uint64_t in_use = std::min(worker.room(), worker.demand - worker.watched_slots);
    factor = double(in_use) * parts_per_slot / double(worker.brief_parts());
  }
  for (auto& [id, holding] : worker.holdings) {
    const std::uint64_t watched = worker.rests() ? 0 : holding.watched_slots();
    const auto parts =
        std::int64_t(double(watched) * parts_per_slot +
                     std::ceil(factor * double(holding.brief_parts(worker.round_trip()))));
    shares.add_parts(now, *holding.job.owner, parts - std::exchange(holding.counted_parts, parts));
  }
}

void Roster::wake(Worker& worker) {
  tally(worker);
  woken.insert(worker.link);
}

bool Roster::has_shared_files(const Worker& worker, const Job& job) const {
  const auto is_there = [&](Mark file) { return locality.holds(worker.link, file); };
  const Holding* const holding = worker.holding_of(job.id);
  if (holding != nullptr && (holding->has_succeeded || holding->unfinished() > 0)) return true;
  return !job.shared_files.empty() && std::ranges::all_of(job.shared_files, is_there);
}

const Pause* Roster::pause_of(const Worker& worker, JobId job) const {
  if (worker.reputation.set_aside.holds(now)) return &worker.reputation.set_aside;
  const Holding* const holding = worker.holding_of(job);
  return holding != nullptr && holding->bar.holds(now) ? &holding->bar : nullptr;
}

bool Roster::suits(const Worker& worker, const Job& job) const {
  return pause_of(worker, job.id) == nullptr &&
         lifetimes::has_time_for(now, worker, job.needs(), &job) &&
         fit(job.terms(), worker.heartbeat, has_shared_files(worker, job)) == Fit::yes;
}

bool Roster::admits(const Worker& worker, const Job& job) const {
  const auto gang = awaited.find(worker.link);
  if (gang != awaited.end() && gang->second != job.id) return false;
  return worker.slots() > 0 && worker.has_standing() && suits(worker, job);
}

Holding& Roster::hold(Worker& worker, Job& job) {
  const auto [entry, is_new] = worker.holdings.try_emplace(job.id, job);
  if (is_new) job.holders.insert(worker.link);
  entry->second.width = worker.width_of(job);
  return entry->second;
}

/// A task that the worker held before goes on as it was sent then.
void Roster::prepare(Worker& worker, Holding& holding, wire::Task& task, bool is_new) {
  const Job& job = holding.job;
  const TaskIndex index = task.index();
  const std::uint64_t width = task.memory_bytes() == 0
                                  ? holding.width
                                  : worker.width_of(job, job.queue.find_history(index));
  if (width > 1) task.set_slots(width);
  task.set_out_of_turn(job.group.out_of_turn.contains(index));
  if (job.is_gang()) {
    const wire::Group& group = job.spec().group();
    task.set_rank_key(
        make_rank_key(job.secret(), number(job.id), group.gang().attempt(), group.size(), index));
  }
  if (task.memory_bytes() > 0 && is_new) holding.raised_memory[index] = task.memory_bytes();
  if (width != holding.width) holding.watch(index, {now, width});
  locality.note(marks_of(task), worker.link);
  if (!job.ballots.empty() && job.ballots.to_compare().contains(index)) {
    const Ballot& ballot = *job.ballots.find(index);
    task.clear_checkpoint();
    ballot.add_candidates(task);
    holding.comparisons[index] = ballot.comparison();
  }
}

void Roster::assign(Worker& worker, Job& job, const RangeSet& tasks, bool urgent, Outbox& out) {
  if (worker.unfinished == 0) worker.last_progress = now;
  Holding& holding = hold(worker, job);
  const RangeSet held = holding.tasks() & tasks;
  holding.add(tasks, now);
  job.queue.hand_out(tasks);

  wire::Assign batch;
  if (!std::exchange(holding.described, true)) {
    *batch.mutable_description() = *job.queue.description();
    batch.mutable_description()->set_ticket(make_ticket(job.secret(), worker.name));
    locality.note(job.shared_files, worker.link);
  }
  const bool are_long = job.timing.depth(worker.round_trip()) == 1;
  std::size_t bytes = 0;
  RangeSet unsent = tasks;
  tasks.for_each([&](TaskIndex index) {
    wire::Task& task = *batch.add_tasks() = job.queue.task(index, worker.name);
    prepare(worker, holding, task, !held.contains(index));
    if (are_long) holding.watch(index, {now, std::max(1U, task.slots())});
    bytes += task.candidates().empty() ? weight(task) : task.ByteSizeLong();
    if (std::uint64_t(batch.tasks_size()) < unsent.size() && bytes < limits::batch_bytes) return;
    batch.set_job(number(job.id));
    batch.set_clock(clock.reading_at(now));
    batch.set_urgent(urgent);
    *batch.mutable_warrant() = make_dated_warrant(
        job.secret(), worker.name, {unsent.take_lowest(batch.tasks_size()), batch.clock()});
    out.send(worker.link, wrap(std::exchange(batch, {})));
    bytes = 0;
  });
  if (job.is_group()) groups::on_held(worker, job, tasks, out);
  tally(worker);
  refresh(job);
}

void Roster::release(Worker& worker, Holding& holding, const RangeSet& tasks) {
  Job& job = edit(holding.job.id);
  RangeSet back = holding.remove(tasks);
  for (const Range range : job.twins.empty() ? std::vector<Range>() : back.ranges()) {
    auto twins = job.twins.lower_bound(range.first);
    while (twins != job.twins.end() && twins->first < range.end) {
      back.remove(twins->first);
      twins = twins->second.include(worker.link) ? job.twins.erase(twins) : std::next(twins);
    }
  }
  job.queue.put_back(back);
}

void Roster::preempt(const Worker& worker, Holding& holding, const RangeSet& tasks,
                     Outbox& out) const {
  holding.vacate(tasks);
  holding.preempted.add(tasks);
  holding.preempted_at = now;
  send_preempt(worker, holding.job.id, tasks, false, out);
}

void Roster::send_preempt(const Worker& worker, JobId job, const RangeSet& tasks, bool discard,
                          Outbox& out) {
  wire::Preempt request;
  *request.mutable_tasks() = job_tasks(job, tasks);
  request.set_discard(discard);
  out.send(worker.link, wrap(std::move(request)));
}

void Roster::send_settled(const Worker& worker, JobId job, const RangeSet& tasks, Outbox& out) {
  wire::Settled settled;
  *settled.add_jobs() = job_tasks(job, tasks);
  out.send(worker.link, wrap(std::move(settled)));
}

void Roster::send_recall(Worker& worker, std::uint64_t count, Outbox& out) {
  worker.next_recall = never;
  wire::Recall recall;
  recall.set_count(count);
  out.send(worker.link, wrap(recall));
}

void Roster::reserve(Worker& worker, Job& job, Instant until) {
  worker.reserved_for = job.id;
  job.reservations[worker.link] = until;
}

void Roster::unreserve(Worker& worker) {
  if (const auto job = std::exchange(worker.reserved_for, {}))
    jobs.at(*job).reservations.erase(worker.link);
}

void Roster::cancel_reservations(Job& job) {
  for (const auto& [link, until] : std::exchange(job.reservations, {})) {
    workers.at(link).reserved_for.reset();
    woken.insert(link);
  }
}

}  // namespace p2hp::dispatcher
