#include "dispatcher/shares.hpp"

#include <algorithm>

namespace p2hp::dispatcher {
namespace {

/// Being away earns a user at most so many slot-seconds.
constexpr double most_credit = 30;
/// After so long away, what it had more than others is forgotten.
constexpr Duration memory_of_use = 1min;

}  // namespace

double Share::service_at(Instant now) const {
  return service + std::chrono::duration<double>(now - counted_until).count() * double(parts) /
                       parts_per_slot;
}

void Shares::activate(Instant now, Share& share) {
  std::erase_if(active_, [](const Share* other) { return !other->is_active(); });
  if (active_.empty()) {
    for (auto& [user, other] : shares_) other.service = 0;
  } else {
    const auto service = [&](const Share* other) { return other->service_at(now); };
    const double least = service(std::ranges::min(active_, {}, service));
    share.service = std::max(share.service, least - most_credit);
    if (now >= share.counted_until + memory_of_use) share.service = std::min(share.service, least);
  }
  share.is_newcomer = true;
  active_.push_back(&share);
}

void Shares::add_parts(Instant now, Share& share, std::int64_t parts) {
  if (parts == 0) return;
  if (!share.is_active()) activate(now, share);
  share.service = share.service_at(now);
  share.counted_until = now;
  share.parts += parts;
  if (parts > 0) share.is_newcomer = false;
}

void Shares::add_waiting(Instant now, Share& share, const Precedence& job) {
  if (!share.is_active()) activate(now, share);
  share.waiting.insert(job);
}

const std::vector<Share*>& Shares::in_turn(Instant now) {
  in_turn_.clear();
  for (Share* share : active_) {
    if (!share->waiting.empty()) in_turn_.push_back(share);
  }
  std::ranges::sort(in_turn_, {}, [&](const Share* share) {
    return std::tuple(share->slots(), share->service_at(now), share->waiting.begin()->job);
  });
  return in_turn_;
}

std::vector<Share*> Shares::with_slots() {
  std::vector<Share*> users = active_;
  std::erase_if(users, [](const Share* share) { return share->parts == 0; });
  return users;
}

}  // namespace p2hp::dispatcher
