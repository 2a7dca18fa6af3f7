#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>

#include "fdtp/messages/allowance.hpp"
#include "fdtp/values/ids.hpp"

namespace p2hp {

/// Rations, by their origins, the connections that have shown no certificate: the half-open ones
/// and those of strangers. What ends in a member is given back, so only waste counts. Does no I/O.
class Gate {
 public:
  static constexpr std::size_t most_per_origin = 400;
  static constexpr std::size_t most_in_all = 800;
  static constexpr Allowance::Rate connections_per_origin{.burst = 1000, .interval = 50ms};
  static constexpr Allowance::Rate joins_per_origin{.burst = 300, .interval = 1s};
  static constexpr Allowance::Rate joins_in_all{.burst = 1000, .interval = 100ms};
  /// Past this, an origin is forgotten with its last connection.
  static constexpr std::size_t most_origins = 10'000;
  /// An origin from which a member has come is spared `connections_per_origin` for so long.
  static constexpr Duration good_name = 24h;

  struct Verdict {
    bool admitted = false;
    /// Must go to make room: the oldest of the origin that has the most. Turning the newcomer away
    /// would let whoever holds the places keep everyone out.
    LinkId displaced = LinkId::none;
  };

  /// Links must come in ascending order.
  Verdict admit(Instant now, LinkId link, const std::string& origin);

  /// Whether a stranger's request may be looked at. The pool's own allowance binds only origins
  /// that have failed lately, so that a flood from elsewhere keeps no newcomer out.
  bool may_join(Instant now, LinkId link);

  /// These take the link off the books, and ignore one that is not on them.
  void proven(Instant now, LinkId link);
  void left(LinkId link);

  /// Forgets the origins about which there is nothing to remember.
  void tidy(Instant now);

  std::size_t origins() const { return origins_.size(); }

 private:
  struct Origin {
    std::set<LinkId> links;
    Allowance connections{connections_per_origin};
    Allowance joins{joins_per_origin};
    Instant known_until{};
    Instant failed_until{};
  };
  using Origins = std::map<std::string, Origin>;

  struct Visit {
    Origins::iterator origin;
    Instant asked = never;
    bool took_connection = false;
    bool took_from_all = false;
  };

  LinkId make_room(const Origin& newcomer);

  Origins origins_;
  std::map<LinkId, Visit> visits_;
  Allowance joins_{joins_in_all};
};

}  // namespace p2hp
