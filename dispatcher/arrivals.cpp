#include "dispatcher/arrivals.hpp"

#include <algorithm>

namespace p2hp::dispatcher {
namespace {

constexpr int most_jobs_per_worker = 10'000;

}  // namespace

void Arrivals::add(const Link& from, wire::Message&& message) {
  if (!message.has_attach() || arrivals_.contains(from.id) ||
      message.attach().holdings_size() > most_jobs_per_worker) {
    throw unexpected(message);
  }
  roster_.unread_standings.insert(from.peer.name);
  Arrival& arrival = arrivals_[from.id] = {from, std::move(*message.mutable_attach()), {}};
  for (const wire::Attach::Holding& held : arrival.request.holdings()) {
    if (!roster_.edit(JobId{held.job()}).queue.description())
      arrival.unknown_jobs.insert(JobId{held.job()});
  }
}

void Arrivals::dismiss_all(const Error& reason, Outbox& out) {
  for (const auto& [link, arrival] : std::exchange(arrivals_, {})) out.close(link, reason);
}

void Arrivals::on_job_known(JobId job) {
  for (auto& [link, arrival] : arrivals_) arrival.unknown_jobs.erase(job);
}

/// Its results for a checked job cannot be counted until it is known whose they are.
bool Arrivals::must_wait(const Arrival& arrival) const {
  if (!arrival.unknown_jobs.empty()) return true;
  const auto known = roster_.reputations.find(arrival.from.peer.name);
  if (known != roster_.reputations.end() && !known->second.standing.worker().empty()) return false;
  return std::ranges::any_of(arrival.request.holdings(), [&](const wire::Attach::Holding& held) {
    const auto job = roster_.jobs.find(JobId{held.job()});
    return job != roster_.jobs.end() && job->second.queue.description() &&
           is_checked(job->second.checking());
  });
}

void Arrivals::admit(const std::set<std::string>& revoked_names, Outbox& out) {
  std::erase_if(arrivals_, [&](const auto& entry) {
    const Arrival& arrival = entry.second;
    if (must_wait(arrival)) return false;
    try {
      if (revoked_names.contains(arrival.from.peer.name)) throw revoked(arrival.from.peer);
      domain_.attach(arrival.from, arrival.request, out);
    } catch (const Error& error) {
      out.close(arrival.from.id, error);
      domain_.detach(arrival.from.id);
    }
    return true;
  });
}

}  // namespace p2hp::dispatcher
