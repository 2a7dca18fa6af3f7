#include "monitor/monitor.hpp"

#include <algorithm>

#include "fdtp/identity/signatures.hpp"
#include "fdtp/schema/job_spec.hpp"

namespace p2hp::monitor {
namespace {

constexpr unsigned most_open_requests = 1000;

/// Of the answer to an inquiry, which may be over by now.
bool is_part(const wire::Message& message) {
  return message.has_worker_list() || message.has_explanation() || message.has_peeked() ||
         (message.has_enclosed() && message.call() != 0);
}

}  // namespace

Monitor::Monitor(Addresses own, std::optional<Notary> notary, std::uint64_t seed)
    : own_(std::move(own)), notary_(std::move(notary)), datapool_(Uplink::to_datapool(seed)) {}

void Monitor::on_message(Instant now, const Link& from, wire::Message&& message, Outbox& out) {
  if (datapool_.answered(from.id, message))
    return on_datapool_message(now, std::move(message), out);
  if (revoked_.contains(from.peer.name)) throw revoked(from.peer);
  unsigned& open_requests = callers_[from.id];
  if (open_requests == most_open_requests) {
    throw Error(ErrorCode::unavailable, "too many requests are open on this link");
  }
  if (!leads()) {
    // The directory may name a leader a moment before that monitor hears of it.
    ++open_requests;
    waiting_.emplace_back(from, std::move(message));
  } else if (from.peer.role == wire::DISPATCHER) {
    on_dispatcher_message(now, from, std::move(message), out);
  } else if (const std::uint64_t call = message.call(); call != 0) {
    try {
      on_request(now, from, std::move(message), out);
    } catch (const Error& refusal) {
      out.send(from.id, wrap(to_wire(refusal), call));
    }
  } else {
    throw unexpected(message);
  }
}

void Monitor::on_datapool_message(Instant now, wire::Message&& message, Outbox& out) {
  if (const auto submission = submissions_.extract(message.call())) {
    const Caller& caller = submission.mapped();
    if (callers_.contains(caller.link)) --callers_[caller.link];
    message.set_call(caller.call);
    return out.send(caller.link, std::move(message));
  }
  if (std::vector<wire::Grant> grants; groups_.take_grants(now, message, grants)) {
    for (wire::Grant& grant : grants) pass_on(std::move(grant), out);
    return;
  }
  if (inquiries_.contains(message.call()) || is_part(message))
    return add_to_inquiry(datapool_.link(), std::move(message));
  switch (message.body_case()) {
    case wire::Message::kDirectory:
      return follow(now, message.directory(), out);
    case wire::Message::kLeadership:
      return take_lead(now, message.leadership(), out);
    case wire::Message::kSharesChanged:
      return update(now, message.shares_changed(), out);
    case wire::Message::kRegistered:
      return pass_on_registration(now, std::move(message), out);
    case wire::Message::kGrantsMade:
      return pass_on_grants(std::move(*message.mutable_grants_made()), out);
    case wire::Message::kDone:
      return;
    default:
      throw unexpected(message);
  }
}

void Monitor::on_dispatcher_message(Instant now, const Link& from, wire::Message&& message,
                                    Outbox& out) {
  if (message.has_registration()) return enrol(now, from, message.registration(), out);
  const auto domain = domains_.find(from.peer.name);
  if (domain == domains_.end() || domain->second.link != from.id) throw unexpected(message);
  if (groups_.take_roll(from.peer.name, message)) return;
  if (is_part(message) || (message.has_failure() && inquiries_.contains(message.call())))
    return add_to_inquiry(from.id, std::move(message));
  if (!message.has_capacity()) throw not_allowed(from.peer, message);
  domain->second.capacity = message.capacity();
  domain->second.placed = 0;
  granter_.on_rooms_changed();
}

void Monitor::on_request(Instant now, const Link& from, wire::Message&& request, Outbox& out) {
  const bool user = is_user(from.peer.role);
  if (user && request.has_submit_job()) return submit(from, std::move(request), out);
  if (user && request.has_get_capacity())
    return out.send(from.id, wrap(capacity_of(domains_), request.call()));
  if (user && inquire(now, from, request, out)) return;
  if (from.peer.role != wire::WORKER || !request.has_place()) throw not_allowed(from.peer, request);
  out.send(from.id, wrap(place_worker(domains_, request.place()), request.call()));
}

void Monitor::on_link_lost(Instant now, LinkId link, const Error& why, Outbox& out) {
  if (datapool_.lost(now, link, why, out)) return stand_down(out);
  callers_.erase(link);
  std::erase_if(waiting_, [&](const auto& request) { return request.first.id == link; });
  for (auto& [call, inquiry] : inquiries_) inquiry.give_up_on(link);
  for (auto& [name, domain] : domains_) {
    if (domain.link != link) continue;
    out.log(LogLevel::warning, why.what());
    domain.link = LinkId::none;
    domain.absent_since = now;
    granter_.on_rooms_changed();
  }
}

void Monitor::stand_down(Outbox& out) {
  for (const auto& [link, open_requests] : callers_) {
    out.close(link, Error(ErrorCode::unavailable, "it cannot reach the Datapool"));
  }
  in_group_ = false;
  lease_ = Epoch::none;
  granter_.on_lease_lost();
  jobs_ = {};
  groups_ = {};
  domains_.clear();
  callers_.clear();
  waiting_.clear();
  submissions_.clear();
  inquiries_.clear();
}

void Monitor::follow(Instant now, const wire::Directory& directory, Outbox& out) {
  in_group_ = true;
  revoked_ = {directory.revoked().begin(), directory.revoked().end()};
  for (const auto& [name, domain] : domains_) {
    if (!revoked_.contains(name) || domain.link == LinkId::none) continue;
    const Error reason = revoked({wire::DISPATCHER, name});
    out.close(domain.link, reason);
    on_link_lost(now, domain.link, reason, out);
  }
}

void Monitor::take_lead(Instant now, const wire::Leadership& leadership, Outbox& out) {
  if (leads()) return;  // a repeat
  out.note("leads the pool");
  lease_ = Epoch{leadership.lease()};
  for (const wire::JobShares& job : leadership.jobs()) {
    jobs_.put(job);
    groups_.update(now, job);
  }
  for (const auto& [name, epoch] : leadership.dispatchers()) {
    domains_[name] = {.absent_since = now, .epoch = Epoch{epoch}};
  }
  for (auto& [link, open_requests] : callers_) open_requests = 0;
  for (auto& [from, request] : std::exchange(waiting_, {})) {
    if (callers_.contains(from.id)) deliver(*this, now, from, std::move(request), out);
  }
}

void Monitor::update(Instant now, const wire::SharesChanged& changes, Outbox& out) {
  granter_.on_jobs_changed();
  bool has_new_round = false;
  for (const wire::JobShares& job : changes.jobs()) {
    const JobId id{job.job()};
    groups_.update(now, job);
    if (!job.ended()) {
      const wire::JobShares* const known = jobs_.find(id);
      has_new_round = has_new_round || job.round() > (known != nullptr ? known->round() : 0);
      jobs_.put(job);
    } else if (jobs_.erase(id)) {
      for (const auto& [name, domain] : domains_) out.send(domain.link, wrap(job_ended(id)));
    }
  }
  if (!has_new_round) return;
  for (const auto& [name, domain] : domains_) out.send(domain.link, wrap(wire::RegisterAgain()));
}

void Monitor::enrol(Instant now, const Link& from, const wire::Register& request, Outbox& out) {
  granter_.on_registration(now, request.capacity());
  Domain& domain = domains_[from.peer.name];
  if (domain.link != from.id) {
    out.close(domain.link, Error(ErrorCode::stale, "this dispatcher has connected again"));
    callers_.erase(domain.link);
  }
  domain.link = from.id;
  domain.endpoint.set_name(from.peer.name);
  *domain.endpoint.mutable_addresses() = request.addresses();
  domain.capacity = request.capacity();

  wire::Enrol enrolment;
  enrolment.set_lease(number(lease_));
  enrolment.set_dispatcher(from.peer.name);
  domain.enrolment = datapool_.ask(wrap(enrolment), out);
}

void Monitor::pass_on_registration(Instant now, wire::Message&& answer, Outbox& out) {
  const std::string& name = answer.registered().dispatcher();
  Domain& domain = domains_.try_emplace(name, Domain{.absent_since = now}).first->second;
  domain.epoch = Epoch{answer.registered().epoch()};
  if (domain.enrolment > answer.call()) return;
  domain.enrolment = 0;
  groups_.on_registered(name);
  granter_.on_rooms_changed();
  out.send(domain.link, std::move(answer));
}

void Monitor::pass_on_grants(wire::GrantsMade&& made, Outbox& out) {
  granter_.on_grants_made();
  for (wire::Grant& grant : *made.mutable_grants()) pass_on(std::move(grant), out);
}

/// A grant that cannot be passed on is not lost: it comes with the next registration, or is fenced.
void Monitor::pass_on(wire::Grant&& grant, Outbox& out) {
  const auto domain = domains_.find(grant.dispatcher());
  if (domain != domains_.end()) out.send(domain->second.link, wrap(std::move(grant)));
}

void Monitor::submit(const Link& from, wire::Message&& request, Outbox& out) {
  wire::JobSpec& spec = *request.mutable_submit_job()->mutable_spec();
  check_job_spec(spec);
  if (notary_ && spec.has_signature()) verify_job(spec, from.peer.name, notary_->authority);
  if (notary_ && !spec.has_signature()) sign_job(spec, from.peer.name, notary_->own);
  ++callers_[from.id];
  const Caller caller{from.id, request.call()};
  submissions_[datapool_.ask(on_behalf_of(from.peer, std::move(request)), out)] = caller;
}

/// Says whether the request is one for a survey.
bool Monitor::inquire(Instant now, const Link& asker, wire::Message& request, Outbox& out) {
  Situation situation{asker.peer, jobs_, {}};
  for (const auto& [name, domain] : domains_) {
    if (domain.link != LinkId::none) situation.domains[name] = addresses_in(domain.endpoint);
  }
  const std::uint64_t call = request.call();
  std::unique_ptr<Survey> survey = begin_survey(situation, request);
  if (!survey) return false;
  const std::uint64_t own_call = datapool_.new_call();
  std::map<LinkId, std::string> sources;
  const auto ask = [&](LinkId source, const std::string& domain, wire::Message question) {
    if (inquiries_.size() == most_open_requests)
      throw Error(ErrorCode::unavailable, "the monitor has too many questions open; try again");
    sources[source] = domain;
    question.set_call(own_call);
    out.send(source, std::move(question));
  };
  if (survey->for_datapool) ask(datapool_.link(), "", *survey->for_datapool);
  for (const auto& [name, addresses] : situation.domains) {
    if (survey->for_dispatchers) ask(domains_[name].link, name, *survey->for_dispatchers);
  }
  Inquiry inquiry(now, asker.id, call, std::move(survey), std::move(sources));
  if (!inquiry.answer_if_due(now, out)) inquiries_.emplace(own_call, std::move(inquiry));
  return true;
}

void Monitor::add_to_inquiry(LinkId source, wire::Message&& part) {
  const auto inquiry = inquiries_.find(part.call());
  if (inquiry != inquiries_.end()) inquiry->second.add(source, std::move(part));
}

Instant Monitor::advance(Instant now, Outbox& out) {
  if (datapool_.dial_if_due(now, out)) {
    wire::Lead lead;
    lead.mutable_addresses()->Add(own_.begin(), own_.end());
    datapool_.ask(wrap(lead), out);
    datapool_.ask(wrap(wire::Locate()), out);
  }
  Instant due = std::min({datapool_.due(), fence_the_absent(now, out), see_to_groups(now, out),
                          granter_.advance(now, lease_, out)});
  for (auto inquiry = inquiries_.begin(); inquiry != inquiries_.end();) {
    due = std::min(due, std::max(inquiry->second.deadline(), now));
    inquiry =
        inquiry->second.answer_if_due(now, out) ? inquiries_.erase(inquiry) : std::next(inquiry);
  }
  return due;
}

Instant Monitor::fence_the_absent(Instant now, Outbox& out) {
  Instant due = never;
  std::erase_if(domains_, [&](const auto& entry) {
    const auto& [name, domain] = entry;
    if (domain.link != LinkId::none) return false;
    if (now < domain.absent_since + fencing_grace) {
      due = std::min(due, domain.absent_since + fencing_grace);
      return false;
    }
    out.log(LogLevel::warning, "fences the dispatcher " + name + " and frees its tasks");
    granter_.on_fenced();
    wire::Fence fence;
    fence.set_lease(number(lease_));
    fence.set_dispatcher(name);
    fence.set_epoch(number(domain.epoch));
    datapool_.ask(wrap(fence), out);
    return true;
  });
  return due;
}

Instant Monitor::see_to_groups(Instant now, Outbox& out) {
  if (now < groups_.due()) return groups_.due();
  Groups::Dispatchers dispatchers;
  for (const auto& [name, domain] : domains_)
    dispatchers[name] = domain.takes_work() ? domain.link : LinkId::none;
  for (wire::Message& request : groups_.advance(now, dispatchers, lease_, out))
    datapool_.ask(std::move(request), out);
  return groups_.due();
}

}  // namespace p2hp::monitor
