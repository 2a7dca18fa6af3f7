#include "monitor/granter.hpp"

#include <algorithm>

namespace p2hp::monitor {
namespace {

constexpr Duration recall_interval = 200ms;
/// Planning takes time with every job that is granted, so with thousands it is done less often.
constexpr Duration pause_per_granted_job = 5us;
/// Likewise with many domains, of which some have always changed.
constexpr Duration pause_per_ten_domains = 5ms;
/// Between the recalls that ask for nothing, and only tell how long a job's tasks take.
constexpr Duration notice_pause_per_ten_domains = 250ms;

}  // namespace

void Granter::on_registration(Instant now, const wire::Capacity& capacity) {
  // If all domains went away together, the first one back is not given what the others have done.
  if (fenced_in_lull_ > 1 && capacity.slots() > 0) next_grant_ = now + reporting_grace;
  rooms_changed_ = true;
}

void Granter::on_grants_made() {
  granting_ = false;
  grants_due_ = true;
}

Instant Granter::advance(Instant now, Epoch lease, Outbox& out) {
  if (now < next_plan_) return next_plan_;
  if (rooms_changed_ || grants_due_) next_plan_ = now + pause_per_ten_domains * tens_of_domains();
  if (std::exchange(rooms_changed_, false)) {
    if (capacity_of(domains_).slots() > 0) fenced_in_lull_ = 0;
    jobs_.shelve(jobs_without_room(rooms_of(domains_)));
    grants_due_ = true;
  }
  if (granting_ || lease == Epoch::none) return never;
  if (!grants_due_) return recall(now, out);
  if (now < next_grant_) return next_grant_;
  grants_due_ = false;
  recalls_due_ = true;
  next_grant_ = now + pause_per_granted_job * (jobs_.granted().size() / 100 * 100);

  wire::MakeGrants grants;
  grants.set_lease(number(lease));
  for (const Move& move : plan_grants(jobs_, rooms_of(domains_))) {
    wire::MakeGrants::Offer& offer = *grants.add_offers();
    offer.set_dispatcher(move.dispatcher);
    offer.set_epoch(number(domains_.at(move.dispatcher).epoch));
    offer.set_job(number(move.job));
    offer.set_count(move.count);
  }
  granting_ = grants.offers_size() > 0;
  if (!granting_) return recall(now, out);
  datapool_.ask(wrap(std::move(grants)), out);
  return never;
}

Instant Granter::recall(Instant now, Outbox& out) {
  if (!recalls_due_ || jobs_.granted().empty()) return never;
  if (now < next_recall_) return next_recall_;
  next_recall_ = now + recall_interval;
  const Rooms rooms = rooms_of(domains_);
  std::map<std::pair<std::string, JobId>, wire::Recall> recalls;
  for (const Move& move : plan_recalls(jobs_, rooms)) {
    wire::Recall& request = recalls[{move.dispatcher, move.job}];
    request.set_count(std::max(request.count(), move.count));
  }
  const bool tells_all = now >= next_notice_;
  if (tells_all) next_notice_ = now + notice_pause_per_ten_domains * tens_of_domains();
  for (const JobId id : jobs_with_idle_slots(jobs_, rooms)) {
    const wire::JobShares& job = jobs_.at(id);
    if (rooms.size() < 2 || job.mean_micros() == 0) continue;
    for (const auto& [dispatcher, count] : job.granted()) {
      if (tells_all ? rooms.contains(dispatcher) : recalls.contains({dispatcher, id}))
        recalls[{dispatcher, id}].set_mean_micros(job.mean_micros());
    }
  }
  recalls_due_ = !recalls.empty() || !tells_all;  // they lapse unless they are repeated
  for (auto& [addressee, request] : recalls) {
    request.set_job(number(addressee.second));
    out.send(domains_.at(addressee.first).link, wrap(std::move(request)));
  }
  return recalls_due_ ? next_recall_ : never;
}

}  // namespace p2hp::monitor
