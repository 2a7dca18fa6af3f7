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

/// One user's use of a domain.
struct Share {
  std::set<Precedence> waiting;  // the jobs with tasks to start
  std::int64_t parts = 0;
  bool is_newcomer = false;  // has started nothing since it last had nothing to do
  double service = 0;        // in slot-seconds, until `counted_until`
  Instant counted_until{};

  bool is_active() const { return parts > 0 || !waiting.empty(); }
  std::int64_t slots() const { return (parts + parts_per_slot / 4) / parts_per_slot; }
  double service_at(Instant now) const;
};

/// Whose turn it is: the user with the fewest slots, and of equals the one who has had the least.
class Shares {
 public:
  /// It stays where it is.
  Share& of(const std::string& user) { return shares_[user]; }

  void add_parts(Instant now, Share& share, std::int64_t parts);
  void add_waiting(Instant now, Share& share, const Precedence& job);

  /// Those with a job that waits. The next call overwrites it.
  const std::vector<Share*>& in_turn(Instant now);
  std::vector<Share*> with_slots();

 private:
  void activate(Instant now, Share& share);

  std::map<std::string, Share> shares_;
  std::vector<Share*> active_;  // and some that no longer are
  std::vector<Share*> in_turn_;
};

}  // namespace p2hp::dispatcher
