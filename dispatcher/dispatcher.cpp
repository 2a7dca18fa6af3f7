#include "dispatcher/dispatcher.hpp"

#include "dispatcher/checking/standings.hpp"
#include "dispatcher/explain.hpp"
#include "dispatcher/history/activity.hpp"
#include "dispatcher/policies/gangs.hpp"
#include "dispatcher/policies/groups.hpp"
#include "dispatcher/policies/places.hpp"
#include "dispatcher/policies/withholding.hpp"
#include "fdtp/schema/job_spec.hpp"

namespace p2hp::dispatcher {

Dispatcher::Dispatcher(wire::Endpoint own, std::uint64_t seed)
    : own_(std::move(own)),
      datapool_(Uplink::to_datapool(seed)),
      monitor_(wire::MONITOR, seed + 1),
      roster_(seed + 2) {}

void Dispatcher::on_message(Instant now, const Link& from, wire::Message&& message, Outbox& out) {
  roster_.now = now;
  if (datapool_.answered(from.id, message))
    return on_datapool_message(now, std::move(message), out);
  if (monitor_.answered(from.id, message)) return on_monitor_message(now, std::move(message), out);
  if (from.peer.role != wire::WORKER) throw not_allowed(from.peer, message);
  if (revoked_.contains(from.peer.name)) throw revoked(from.peer);
  if (expelled_) throw Error(*expelled_);
  on_worker_message(from, std::move(message), out);
}

void Dispatcher::on_link_lost(Instant now, LinkId link, const Error& why, Outbox& out) {
  roster_.now = now;
  if (monitor_.lost(now, link, why, out)) {
    registration_ = Registration::due;
  } else if (datapool_.lost(now, link, why, out)) {
    // A claim or a release may have been lost with it; a new registration tells what holds.
    register_again();
    results_.abandon_commit();
    reader_.on_link_lost();
    if (why.code() != ErrorCode::denied) return;
    expelled_.emplace(ErrorCode::unavailable, "the pool refuses this dispatcher");
    domain_.dismiss_all(*expelled_, out);
  } else {
    if (domain_.has(link)) out.note(why.what());
    arrivals_.forget(link);
    domain_.detach(link);
  }
}

void Dispatcher::on_monitor_message(Instant now, wire::Message&& message, Outbox& out) {
  switch (message.body_case()) {
    case wire::Message::kRegistered:
      return on_registered(now, message.registered(), out);
    case wire::Message::kGrant:
      return on_grant(message.grant());
    case wire::Message::kRecall:
      return on_recall(now, message.recall());
    case wire::Message::kJobEnded:
      return end_job(JobId{message.job_ended().job()}, out);
    case wire::Message::kListWorkers:
      return monitor_.send(
          wrap(list_workers(roster_, own_.name(), message.list_workers().without_equipment()),
               message.call()),
          out);
    case wire::Message::kExplain:
      return monitor_.send(wrap(explain(roster_, message.explain(), out), message.call()), out);
    case wire::Message::kPeek: {
      const LinkId worker = runner_of(roster_, JobId{message.peek().job()}, message.peek().index());
      return peeks_.pass_on(now, monitor_.link(), std::move(message), worker, out);
    }
    case wire::Message::kRegisterAgain:
      registration_ = Registration::due;
      return;
    default:
      if (auto answer = tell_activity(roster_, message))
        return monitor_.send(*std::move(answer), out);
      if (auto answer = gangs::answer_call(roster_, message, out))
        return monitor_.send(*std::move(answer), out);
      if (!groups::take_notice(roster_, message, out)) throw unexpected(message);
  }
}

void Dispatcher::on_datapool_message(Instant now, wire::Message&& message, Outbox& out) {
  if (message.call() != 0 && message.call() == call_of_roll_)
    return roll_call_.on_answer(message.has_done());
  // The registration that overtook such an answer may have brought a new round of the same tasks.
  if ((message.has_committed() || message.has_job_ended()) &&
      message.call() <= last_call_before_epoch_) {
    registration_ = Registration::due;
  }
  switch (message.body_case()) {
    case wire::Message::kDirectory:
      roster_.clock = {now, message.directory().clock()};
      for (const auto& [when, job] : roster_.alarms) roster_.changed.insert(job);
      return follow(message.directory(), out);
    case wire::Message::kJobDescription:
      return on_description(message.call(), std::move(*message.mutable_job_description()), out);
    case wire::Message::kInputs: {
      const JobId id{message.inputs().job()};
      reader_.on_inputs(id);
      if (roster_.jobs.contains(id))
        roster_.add_inputs(roster_.edit(id), std::move(*message.mutable_inputs()));
      return;
    }
    case wire::Message::kJobEnded:
      return end_job(JobId{message.job_ended().job()}, out);
    case wire::Message::kGrant:
      return on_grant(message.grant());
    case wire::Message::kCommitted:
      if (!committer_.is_latest_commit(message.call())) return;
      committer_.on_committed();
      return domain_.on_committed(message.committed(), out);
    case wire::Message::kStandings:
      return on_standings(message.standings(), out);
    case wire::Message::kFailure:
      return on_refusal(now, message, out);
    case wire::Message::kDone:
      return;
    default:
      return on_decision(message, out);
  }
}

void Dispatcher::on_worker_message(const Link& from, wire::Message&& message, Outbox& out) {
  if (domain_.has(from.id)) {
    if (message.has_worker_heartbeat())
      return domain_.on_heartbeat(from.id, message.worker_heartbeat());
    if (message.has_peeked()) return peeks_.on_answer(from, std::move(message), out);
    if (gangs::take_news(roster_, from.id, message)) return;
    if (!message.has_report()) throw unexpected(message);
    return domain_.on_report(from.id, std::move(*message.mutable_report()), out);
  }
  arrivals_.add(from, std::move(message));
}

void Dispatcher::follow(const wire::Directory& directory, Outbox& out) {
  if (monitor_.follow_leader(directory, out)) registration_ = Registration::due;
  expelled_.reset();
  standings::follow(roster_, directory);
  revoked_ = {directory.revoked().begin(), directory.revoked().end()};
  for (const std::string& name : revoked_)
    domain_.dismiss(name, revoked({wire::WORKER, name}), out);
}

void Dispatcher::on_registered(Instant now, const wire::Registered& registered, Outbox& out) {
  const bool restarted = registered.incarnation() != incarnation_;
  if (!restarted && Epoch{registered.epoch()} <= epoch_) return;  // a repeat
  if (restarted && !incarnation_.empty()) start_afresh(out);
  incarnation_ = registered.incarnation();
  registration_ = Registration::done;
  epoch_ = Epoch{registered.epoch()};
  last_call_before_epoch_ = datapool_.last_call();
  committer_.on_new_epoch();
  roll_call_.start_over();  // if it was fenced, the Datapool has forgotten its workers

  std::map<JobId, RangeSet> granted;
  for (const wire::JobTasks& job : registered.jobs()) {
    const RangeSet& tasks = granted[JobId{job.job()}] = from_wire(job.tasks());
    if (!tasks.empty()) roster_.edit(JobId{job.job()});
  }
  for (const auto& [id, job] : roster_.jobs) {
    // A new round drops a deadline that has passed.
    const bool is_dated = job.queue.description() && job.terms().has_deadline();
    if (!granted.contains(id) || is_dated) reader_.doubt(id);
    if (restarted) roster_.edit(id).group.spent.add(granted[id]);  // by its last life, perhaps
    roster_.edit(id).queue.regrant(granted[id], restarted ? now + reporting_grace : now);
  }
}

/// The store was wiped or restored, so its job numbers may mean other jobs now.
void Dispatcher::start_afresh(Outbox& out) {
  const Error reason(ErrorCode::unavailable, "the Datapool has another store now");
  domain_.dismiss_all(reason, out);
  arrivals_.dismiss_all(reason, out);
  datapool_.hang_up(out);
  while (!roster_.jobs.empty()) roster_.end_job(roster_.jobs.begin()->first, out);
  results_ = {};
  standings::forget_all(roster_);
  reader_.forget_all();
}

/// Unless a registration is under way.
void Dispatcher::register_again() {
  if (registration_ == Registration::done) registration_ = Registration::due;
}

void Dispatcher::on_refusal(Instant now, const wire::Message& answer, Outbox& out) {
  const Error refusal = from_wire(answer.failure());
  const bool stale = refusal.code() == ErrorCode::stale;
  const bool of_commit = committer_.is_latest_commit(answer.call());
  if (!stale && !of_commit) throw Error(refusal);
  if (of_commit) results_.abandon_commit();
  if (!stale) {
    committer_.pause(now, refusal.what(), out);
  } else if (answer.call() > last_call_before_epoch_) {
    epoch_ = Epoch::none;
    register_again();
  }
}

void Dispatcher::on_standings(const wire::Standings& standings, Outbox& out) {
  for (const wire::Standing& standing : standings.workers()) {
    reader_.on_standing(standing.worker());
    domain_.on_standing(standing, out);
  }
}

/// What a user, a quota or a component has decided about jobs or workers.
void Dispatcher::on_decision(const wire::Message& message, Outbox& out) {
  if (holds<wire::StandingsChanged>(message)) {
    const auto changes = disclose<wire::StandingsChanged>(message);
    if (changes.all()) standings::read_all_anew(roster_);
    for (const wire::Standing& standing : changes.workers()) {
      const std::string& name = standing.worker();
      if (roster_.reputations.contains(name)) domain_.on_standing(standing, out);
    }
    return;
  }
  if (!holds<wire::TermsOfJobs>(message)) throw unexpected(message);
  const auto changes = disclose<wire::TermsOfJobs>(message);
  for (const wire::TermsOfJobs::Entry& entry : changes.jobs()) {
    Job* const job = roster_.find(JobId{entry.job()});
    if (job != nullptr && job->queue.description())
      withholding::follow_terms(roster_, *job, entry.terms(), out);
  }
}

void Dispatcher::on_grant(const wire::Grant& grant) {
  // A grant of an earlier epoch is part of the registration that ended that epoch.
  if (Epoch{grant.epoch()} != epoch_ || grant.tasks().steps().empty()) return;
  const JobId id{grant.job()};
  if (!roster_.jobs.contains(id)) reader_.on_new_job(id);
  Job& job = roster_.edit(id);
  job.queue.grant(from_wire(grant.tasks()));
  if (grant.has_inputs() && job.queue.description() && reader_.has_room_for_inputs())
    roster_.add_inputs(job, wire::Inputs(grant.inputs()));
}

void Dispatcher::on_recall(Instant now, const wire::Recall& request) {
  if (!roster_.jobs.contains(JobId{request.job()})) return;
  Job& job = roster_.edit(JobId{request.job()});
  job.queue.recall(now, request);
  if (request.mean_micros() > 0) job.timing.assume(time_of(request.mean_micros()));
}

void Dispatcher::on_description(std::uint64_t call, wire::JobDescription&& description,
                                Outbox& out) {
  const JobId id{description.job()};
  on_job_known(id);
  if (!roster_.jobs.contains(id)) return;
  if (call <= last_call_before_epoch_ && description.terms().has_deadline()) reader_.doubt(id);
  Job& job = roster_.edit(id);
  if (job.queue.description()) withholding::follow_terms(roster_, job, description.terms(), out);
  roster_.describe(job, std::move(description));
  places::count(roster_, job, out);
}

void Dispatcher::on_job_known(JobId job) {
  reader_.on_job_known(job);
  arrivals_.on_job_known(job);
}

void Dispatcher::end_job(JobId job, Outbox& out) {
  on_job_known(job);
  roster_.end_job(job, out);
}

Instant Dispatcher::advance(Instant now, Outbox& out) {
  roster_.now = now;
  if (datapool_.dial_if_due(now, out)) {
    reader_.on_new_link(now);
    roll_call_.start_over();
  }
  arrivals_.admit(revoked_, out);
  if (!monitor_.is_open() || !datapool_.is_open()) gangs::excuse_users(roster_);
  Instant due = domain_.advance(out);
  if (datapool_.is_open()) {
    due = std::min(due, committer_.advance(now, epoch_, out));
    reader_.advance(now, out);
    due = std::min(due, call_roll(out));
  }
  return std::min({due, datapool_.due(), peeks_.expire(now, out), talk_to_monitor(now, out)});
}

bool Dispatcher::has_work_ahead() const {
  const auto has_more = [](const auto& entry) { return entry.second.queue.ready() > 0; };
  return roster_.busy_slots > 0 && std::ranges::any_of(roster_.jobs, has_more);
}

Instant Dispatcher::talk_to_monitor(Instant now, Outbox& out) {
  monitor_.dial_if_due(now, out);
  if (!monitor_.is_open()) return monitor_.due();
  if (registration_ == Registration::done) groups::answer_rolls(roster_, monitor_.link(), out);
  if (registration_ == Registration::due) {
    registration_ = Registration::sent;
    wire::Register request;
    *request.mutable_addresses() = own_.addresses();
    *request.mutable_capacity() = domain_.capacity();
    monitor_.ask(wrap(std::move(request)), out);
  } else if (domain_.capacity_version() != told_capacity_ || now >= next_heartbeat_) {
    monitor_.send(wrap(domain_.capacity()), out);
  } else {
    return next_heartbeat_;
  }
  told_capacity_ = domain_.capacity_version();
  return next_heartbeat_ = now + heartbeat_interval;
}

Instant Dispatcher::call_roll(Outbox& out) {
  if (!is_ready()) return never;
  if (std::optional<wire::RollCall> call = roll_call_.take(roster_)) {
    if (call->whole()) *call->mutable_addresses() = own_.addresses();
    call_of_roll_ = datapool_.ask(wrap(std::move(*call)), out);
  }
  return roll_call_.due(roster_);
}

}  // namespace p2hp::dispatcher
