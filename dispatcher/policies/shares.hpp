#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "fdtp/schema/precedence.hpp"
#include "fdtp/values/time.hpp"

namespace p2hp::dispatcher {

/// Slots are counted in parts, because a short queue of brief tasks fills less than a whole one.
inline constexpr std::int64_t parts_per_slot = 4096;

/// A user's or a project's use of a domain.
struct Account {
  std::int64_t weight = 1;  // its shares
  std::int64_t parts = 0;
  double service = 0;  // in slot-seconds for each of its shares, until `counted_until`
  Instant counted_until{};

  std::int64_t slots() const { return (parts + parts_per_slot / 4) / parts_per_slot; }
  double service_at(Instant now) const;
};

/// One user's use of a domain for one project, or for none.
struct Share : Account {
  Account* project = nullptr;
  std::set<Precedence> waiting;  // the jobs with tasks to start
  bool is_newcomer = false;      // has started nothing since it last had nothing to do

  bool is_active() const { return parts > 0 || !waiting.empty(); }

  /// Projects and the users outside them divide the domain, and a project's users its part.
  const Account& top() const {
    return project != nullptr ? *project : static_cast<const Account&>(*this);
  }
  /// The account with which it competes with the other.
  const Account& against(const Share& other) const {
    return project != other.project ? top() : *this;
  }
};

/// Whose turn it is: the one with the fewest slots beyond those that its shares are worth, and of
/// equals the one who has had the least. Jobs that a component has ranked go before all that.
class Shares {
 public:
  /// It stays where it is, and from now on has the terms' weights.
  Share& of(const wire::JobTerms& terms);

  void add_parts(Instant now, Share& share, std::int64_t parts);
  void add_waiting(Instant now, Share& share, const Precedence& job);

  /// Those with a job that waits. The next call overwrites it.
  const std::vector<Share*>& in_turn(Instant now);
  std::vector<Share*> with_slots();

 private:
  void activate(Instant now, Share& share);
  void sort_by_turn(Instant now);

  std::map<std::pair<std::string, std::string>, Share> shares_;  // by project and user
  std::map<std::string, Account> projects_;
  std::vector<Share*> active_;  // and some that no longer are
  std::vector<Share*> in_turn_;
};

}  // namespace p2hp::dispatcher
