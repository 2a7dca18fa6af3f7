#include "fdtp/messages/gate.hpp"

namespace p2hp {
namespace {

/// How long a failed attempt to join is held against its origin.
constexpr Duration bad_name = 1min;

}  // namespace

Gate::Verdict Gate::admit(Instant now, LinkId link, const std::string& origin) {
  const auto entry = origins_.try_emplace(origin).first;
  Origin& from = entry->second;
  const bool took_connection = from.connections.take(now);
  if (!took_connection && now >= from.known_until) return {};
  from.links.insert(link);
  visits_[link] = {.origin = entry, .took_connection = took_connection};
  return {.admitted = true, .displaced = make_room(from)};
}

LinkId Gate::make_room(const Origin& newcomer) {
  const Origin* fullest = &newcomer;
  if (newcomer.links.size() <= most_per_origin) {
    if (visits_.size() <= most_in_all) return LinkId::none;
    fullest = &visits_.begin()->second.origin->second;
    for (const auto& [link, visit] : visits_) {
      const Origin& other = visit.origin->second;
      if (other.links.size() > fullest->links.size()) fullest = &other;
    }
  }
  const LinkId oldest = *fullest->links.begin();
  left(oldest);
  return oldest;
}

bool Gate::may_join(Instant now, LinkId link) {
  const auto found = visits_.find(link);
  if (found == visits_.end() || found->second.asked != never) return false;
  Visit& visit = found->second;
  Origin& from = visit.origin->second;
  if (!from.joins.take(now)) return false;
  visit.took_from_all = joins_.take(now);
  if (!visit.took_from_all && now < from.failed_until) {
    from.joins.give_back();
    return false;
  }
  visit.asked = now;
  return true;
}

void Gate::proven(Instant now, LinkId link) {
  const auto found = visits_.find(link);
  if (found == visits_.end()) return;
  Visit& visit = found->second;
  Origin& from = visit.origin->second;
  from.known_until = now + good_name;
  if (visit.took_connection) from.connections.give_back();
  if (visit.took_from_all) joins_.give_back();
  if (visit.asked != never) from.joins.give_back();
  visit.asked = never;
  left(link);
}

void Gate::left(LinkId link) {
  const auto entry = visits_.extract(link);
  if (entry.empty()) return;
  const Visit& visit = entry.mapped();
  Origin& from = visit.origin->second;
  from.links.erase(link);
  if (visit.asked != never) from.failed_until = visit.asked + bad_name;
  if (from.links.empty() && origins_.size() > most_origins) origins_.erase(visit.origin);
}

void Gate::tidy(Instant now) {
  std::erase_if(origins_, [&](const auto& entry) {
    const Origin& origin = entry.second;
    return origin.links.empty() && origin.connections.is_full(now) && origin.joins.is_full(now) &&
           now >= std::max(origin.known_until, origin.failed_until);
  });
}

}  // namespace p2hp
