#include "dispatcher/dispatcher.hpp"

#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::dispatcher {
namespace {

/// Inputs are read ahead up to this, so that a domain which is cut off has work to go on with.
constexpr std::size_t most_input_bytes = 64 * limits::mebibyte;
constexpr std::uint64_t inputs_per_request = 16'384;
constexpr Duration pause_after_refused_commit = 1s;
constexpr int most_jobs_per_worker = 10'000;

}  // namespace

Dispatcher::Dispatcher(wire::Endpoint own, std::uint64_t seed)
    : own_(std::move(own)),
      datapool_(Uplink::to_datapool(seed)),
      monitor_(wire::MONITOR, seed + 1) {}

void Dispatcher::on_message(Instant now, const Link& from, wire::Message&& message, Outbox& out) {
  if (datapool_.answered(from.id, message))
    return on_datapool_message(now, std::move(message), out);
  if (monitor_.answered(from.id, message)) return on_monitor_message(now, std::move(message), out);
  if (from.peer.role != wire::WORKER) throw not_allowed(from.peer, message);
  if (revoked_.contains(from.peer.name)) throw revoked(from.peer);
  if (expelled_) throw Error(*expelled_);
  on_worker_message(now, from, std::move(message), out);
}

void Dispatcher::on_link_lost(Instant now, LinkId link, const Error& why, Outbox& out) {
  if (monitor_.lost(now, link, why, out)) {
    registration_ = Registration::due;
  } else if (datapool_.lost(now, link, why, out)) {
    // A claim or a release may have been lost with it; a new registration tells what holds.
    register_again();
    results_.abandon_commit();
    reading_.clear();
    if (why.code() != ErrorCode::denied) return;
    expelled_.emplace(ErrorCode::unavailable, "the pool refuses this dispatcher");
    domain_.dismiss_all(*expelled_, out);
  } else {
    if (domain_.has(link)) out.note(why.what());
    arrivals_.erase(link);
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
      if (const auto job = jobs_.find(JobId{message.recall().job()}); job != jobs_.end()) {
        job->second.recall(now, message.recall());
      }
      return;
    case wire::Message::kJobEnded:
      return end_job(JobId{message.job_ended().job()}, out);
    case wire::Message::kListWorkers:
      return monitor_.send(wrap(domain_.list(own_.name()), message.call()), out);
    case wire::Message::kExplain:
      return monitor_.send(wrap(domain_.explain(now, message.explain(), out), message.call()), out);
    case wire::Message::kPeek: {
      const LinkId worker = domain_.runner_of(JobId{message.peek().job()}, message.peek().index());
      return peeks_.pass_on(now, monitor_.link(), std::move(message), worker, out);
    }
    case wire::Message::kRegisterAgain:
      registration_ = Registration::due;
      return;
    default:
      throw unexpected(message);
  }
}

void Dispatcher::on_datapool_message(Instant now, wire::Message&& message, Outbox& out) {
  // The registration that overtook such an answer may have brought a new round of the same tasks.
  if ((message.has_committed() || message.has_job_ended()) &&
      message.call() <= last_call_before_epoch_) {
    registration_ = Registration::due;
  }
  switch (message.body_case()) {
    case wire::Message::kDirectory:
      domain_.set_clock({now, message.directory().clock()});
      return follow(message.directory(), out);
    case wire::Message::kJobDescription: {
      const JobId id{message.job_description().job()};
      on_job_known(id);
      if (jobs_.contains(id)) jobs_[id].describe(std::move(*message.mutable_job_description()));
      return;
    }
    case wire::Message::kInputs: {
      const JobId id{message.inputs().job()};
      reading_.erase(id);
      if (jobs_.contains(id)) jobs_[id].add_inputs(std::move(*message.mutable_inputs()));
      return;
    }
    case wire::Message::kJobEnded:
      return end_job(JobId{message.job_ended().job()}, out);
    case wire::Message::kGrant:
      return on_grant(message.grant());
    case wire::Message::kCommitted:
      if (message.call() == commit_call_) on_committed(message.committed(), out);
      return;
    case wire::Message::kFailure:
      return on_refusal(now, message, out);
    case wire::Message::kDone:
      return;
    default:
      throw unexpected(message);
  }
}

void Dispatcher::on_worker_message(Instant now, const Link& from, wire::Message&& message,
                                   Outbox& out) {
  if (domain_.has(from.id)) {
    if (message.has_worker_heartbeat())
      return domain_.on_heartbeat(from.id, message.worker_heartbeat());
    if (message.has_peeked()) return peeks_.on_answer(from, std::move(message), out);
    if (!message.has_report()) throw unexpected(message);
    return domain_.on_report(now, from.id, std::move(*message.mutable_report()), out);
  }
  if (!message.has_attach() || arrivals_.contains(from.id) ||
      message.attach().holdings_size() > most_jobs_per_worker) {
    throw unexpected(message);
  }
  Arrival& arrival = arrivals_[from.id] = {from, std::move(*message.mutable_attach()), {}};
  for (const wire::Attach::Holding& held : arrival.request.holdings()) {
    if (!jobs_[JobId{held.job()}].description()) arrival.unknown_jobs.insert(JobId{held.job()});
  }
}

void Dispatcher::follow(const wire::Directory& directory, Outbox& out) {
  if (monitor_.follow_leader(directory, out)) registration_ = Registration::due;
  expelled_.reset();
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
  last_call_before_epoch_ = last_call_;
  claims_due_ = true;

  std::map<JobId, RangeSet> granted;
  for (const wire::JobTasks& job : registered.jobs()) {
    const RangeSet& tasks = granted[JobId{job.job()}] = from_wire(job.tasks());
    if (!tasks.empty()) jobs_.try_emplace(JobId{job.job()});
  }
  for (auto& [id, job] : jobs_) {
    if (!granted.contains(id)) doubted_.insert(id);
    job.regrant(granted[id], restarted ? now + reporting_grace : now);
  }
}

/// The store was wiped or restored, so its job numbers may mean other jobs now.
void Dispatcher::start_afresh(Outbox& out) {
  const Error reason(ErrorCode::unavailable, "the Datapool has another store now");
  domain_.dismiss_all(reason, out);
  for (const auto& [link, arrival] : std::exchange(arrivals_, {})) out.close(link, reason);
  datapool_.hang_up(out);
  jobs_.clear();
  results_ = {};
  doubted_.clear();
  reading_.clear();
}

/// Unless a registration is under way.
void Dispatcher::register_again() {
  if (registration_ == Registration::done) registration_ = Registration::due;
}

void Dispatcher::on_refusal(Instant now, const wire::Message& answer, Outbox& out) {
  const bool stale = from_wire(answer.failure()).code() == ErrorCode::stale;
  if (!stale && answer.call() != commit_call_) throw from_wire(answer.failure());
  if (answer.call() == commit_call_) results_.abandon_commit();
  if (!stale) {
    next_commit_ = now + pause_after_refused_commit;
    const std::string why = from_wire(answer.failure()).what();
    if (std::exchange(last_refusal_, why) != why) out.note("keeps its results for now: " + why);
  } else if (answer.call() > last_call_before_epoch_) {
    epoch_ = Epoch::none;
    register_again();
  }
}

void Dispatcher::on_committed(const wire::Committed& committed, Outbox& out) {
  last_refusal_.clear();
  std::map<JobId, RangeSet> refused;
  for (const wire::JobTasks& job : committed.refused())
    refused[JobId{job.job()}] = from_wire(job.tasks());

  std::map<LinkId, wire::Settled> acknowledgements;
  for (const ResultLog::Entry& entry : results_.end_commit()) {
    if (entry.tasks.empty()) continue;
    *acknowledgements[entry.worker].add_jobs() = job_tasks(entry.job, entry.tasks);
    const auto job = jobs_.find(entry.job);
    if (job == jobs_.end()) continue;
    job->second.settle(entry.tasks - refused[entry.job]);
    job->second.reopen(entry.tasks & refused[entry.job]);
  }
  for (auto& [worker, settled] : acknowledgements) out.send(worker, wrap(std::move(settled)));
}

void Dispatcher::on_grant(const wire::Grant& grant) {
  // A grant of an earlier epoch is part of the registration that ended that epoch.
  if (Epoch{grant.epoch()} != epoch_ || grant.tasks().steps().empty()) return;
  jobs_[JobId{grant.job()}].grant(from_wire(grant.tasks()));
}

void Dispatcher::on_job_known(JobId job) {
  reading_.erase(job);
  doubted_.erase(job);
  for (auto& [link, arrival] : arrivals_) arrival.unknown_jobs.erase(job);
}

void Dispatcher::end_job(JobId job, Outbox& out) {
  on_job_known(job);
  domain_.end_job(job, out);
  jobs_.erase(job);
}

Instant Dispatcher::advance(Instant now, Outbox& out) {
  if (datapool_.dial_if_due(now, out)) ask_datapool(wire::Locate(), out);
  admit_arrivals(now, out);
  Instant due = never;
  for (auto& [id, job] : jobs_) due = std::min(due, job.expire(now));
  due = std::min(due, domain_.match(now, out));
  if (datapool_.is_open()) {
    due = std::min(due, write_to_datapool(now, out));
    read_from_datapool(out);
  }
  return std::min({due, datapool_.due(), peeks_.expire(now, out), talk_to_monitor(now, out)});
}

void Dispatcher::admit_arrivals(Instant now, Outbox& out) {
  std::erase_if(arrivals_, [&](const auto& entry) {
    const Arrival& arrival = entry.second;
    if (!arrival.unknown_jobs.empty()) return false;
    try {
      if (revoked_.contains(arrival.from.peer.name)) throw revoked(arrival.from.peer);
      domain_.attach(now, arrival.from, arrival.request, out);
      claims_due_ = claims_due_ || arrival.request.holdings_size() > 0;
    } catch (const Error& error) {
      out.close(arrival.from.id, error);
      domain_.detach(arrival.from.id);
    }
    return true;
  });
}

Instant Dispatcher::talk_to_monitor(Instant now, Outbox& out) {
  monitor_.dial_if_due(now, out);
  if (!monitor_.is_open()) return monitor_.due();
  const wire::Capacity capacity = domain_.capacity();
  if (registration_ == Registration::due) {
    registration_ = Registration::sent;
    wire::Register request;
    *request.mutable_addresses() = own_.addresses();
    *request.mutable_capacity() = capacity;
    monitor_.send(wrap(std::move(request), ++last_call_), out);
  } else if (capacity.SerializeAsString() != told_capacity_ || now >= next_heartbeat_) {
    monitor_.send(wrap(capacity), out);
  } else {
    return next_heartbeat_;
  }
  told_capacity_ = capacity.SerializeAsString();
  return next_heartbeat_ = now + heartbeat_interval;
}

void Dispatcher::read_from_datapool(Outbox& out) {
  std::size_t input_bytes = 0;
  for (const auto& [id, job] : jobs_) input_bytes += job.input_bytes();
  for (const auto& [id, job] : jobs_) {
    if (reading_.contains(id)) continue;
    if (!job.description() || doubted_.contains(id)) {
      wire::DescribeJob request;
      request.set_job(number(id));
      ask_datapool(request, out);
    } else if (!job.without_input().empty() &&
               (job.ready() == 0 || input_bytes < most_input_bytes)) {
      wire::ReadInputs request;
      *request.mutable_tasks() =
          job_tasks(id, RangeSet(job.without_input()).take_lowest(inputs_per_request));
      ask_datapool(std::move(request), out);
    } else {
      continue;
    }
    reading_.insert(id);
  }
}

Instant Dispatcher::write_to_datapool(Instant now, Outbox& out) {
  if (epoch_ == Epoch::none) return never;
  const auto ask_about = [&](auto request, JobId job, const RangeSet& tasks) {
    if (tasks.empty()) return;
    request.set_epoch(number(epoch_));
    *request.mutable_tasks() = job_tasks(job, tasks);
    ask_datapool(std::move(request), out);
  };
  for (auto& [id, job] : jobs_) {
    if (claims_due_) ask_about(wire::Claim(), id, job.ungranted());
    ask_about(wire::Release(), id, job.take_owed());
  }
  claims_due_ = false;
  if (!results_.can_commit()) return never;
  if (now < next_commit_) return next_commit_;
  commit_call_ = ask_datapool(results_.begin_commit(epoch_), out);
  return never;
}

}  // namespace p2hp::dispatcher
