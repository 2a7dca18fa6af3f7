#include "dispatcher/policies/shares.hpp"

#include <algorithm>
#include <limits>

namespace p2hp::dispatcher {
namespace {

/// Being away earns an account at most so many slot-seconds.
constexpr double most_credit = 30;
/// After so long away, what it had more than others is forgotten.
constexpr Duration memory_of_use = 1min;

/// `least` is the service of the rival that has had the least.
void catch_up(Instant now, Account& account, double least) {
  account.service = std::max(account.service, least - most_credit / double(account.weight));
  if (now >= account.counted_until + memory_of_use)
    account.service = std::min(account.service, least);
}

void count(Instant now, Account& account, std::int64_t parts) {
  account.service = account.service_at(now);
  account.counted_until = now;
  account.parts += parts;
}

/// Accounts that divide some slots among them, and the one that is about to be given.
class Rivals {
 public:
  void add(const Account& account) {
    slots_ += account.slots();
    weight_ += account.weight;
  }

  /// Its slots beyond the whole ones that its shares are worth, and its service.
  std::pair<std::int64_t, double> lead_of(Instant now, const Account& account) const {
    return {account.slots() - slots_ * account.weight / weight_, account.service_at(now)};
  }

 private:
  std::int64_t slots_ = 1;
  std::int64_t weight_ = 0;
};

}  // namespace

double Account::service_at(Instant now) const {
  return service + std::chrono::duration<double>(now - counted_until).count() * double(parts) /
                       double(parts_per_slot * weight);
}

Share& Shares::of(const wire::JobTerms& terms) {
  Share& share = shares_[{terms.project(), terms.owner()}];
  share.weight = std::max(1U, terms.user_shares());
  if (terms.project().empty()) return share;
  share.project = &projects_[terms.project()];
  share.project->weight = std::max(1U, terms.project_shares());
  return share;
}

void Shares::activate(Instant now, Share& share) {
  constexpr double none = std::numeric_limits<double>::infinity();
  std::erase_if(active_, [](const Share* other) { return !other->is_active(); });
  double least = none;
  double least_in_project = none;
  for (const Share* other : active_) {
    least = std::min(least, other->top().service_at(now));
    if (share.project != nullptr && other->project == share.project)
      least_in_project = std::min(least_in_project, other->service_at(now));
  }
  if (active_.empty()) {
    for (auto& [name, other] : shares_) other.service = 0;
    for (auto& [name, project] : projects_) project.service = 0;
  } else if (share.project == nullptr) {
    catch_up(now, share, least);
  } else if (least_in_project != none) {
    catch_up(now, share, least_in_project);
  } else {
    catch_up(now, *share.project, least);
    for (auto& [name, other] : shares_) {
      if (other.project == share.project) other.service = 0;
    }
  }
  share.is_newcomer = true;
  active_.push_back(&share);
}

void Shares::add_parts(Instant now, Share& share, std::int64_t parts) {
  if (parts == 0) return;
  if (!share.is_active()) activate(now, share);
  count(now, share, parts);
  if (share.project != nullptr) count(now, *share.project, parts);
  if (parts > 0) share.is_newcomer = false;
}

void Shares::add_waiting(Instant now, Share& share, const Precedence& job) {
  if (!share.is_active()) activate(now, share);
  share.waiting.insert(job);
}

void Shares::sort_by_turn(Instant now) {
  Rivals all;
  std::map<const Account*, Rivals> in_project;
  for (const Share* share : in_turn_) {
    if (!in_project.contains(share->project)) all.add(share->top());
    if (share->project != nullptr) in_project[share->project].add(*share);
  }
  std::ranges::sort(in_turn_, {}, [&](const Share* share) {
    const Precedence& first = *share->waiting.begin();
    const auto within = share->project != nullptr
                            ? in_project.at(share->project).lead_of(now, *share)
                            : std::pair<std::int64_t, double>();
    return std::tuple(first.rank, all.lead_of(now, share->top()), within, first.job);
  });
}

const std::vector<Share*>& Shares::in_turn(Instant now) {
  in_turn_.clear();
  for (Share* share : active_) {
    if (!share->waiting.empty()) in_turn_.push_back(share);
  }
  if (in_turn_.size() > 1) sort_by_turn(now);
  return in_turn_;
}

std::vector<Share*> Shares::with_slots() {
  std::vector<Share*> users = active_;
  std::erase_if(users, [](const Share* share) { return share->parts == 0; });
  return users;
}

}  // namespace p2hp::dispatcher
