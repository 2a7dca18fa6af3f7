#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "fdtp/messages/envelope.hpp"
#include "fdtp/schema/claims.hpp"

namespace p2hp::datapool {

/// Which links wait for a value in which of the table's lines. None of it is stored: a new link is
/// told that it may have missed anything.
class Belfry {
 public:
  using Answers = std::vector<std::pair<LinkId, wire::Message>>;

  /// Until that bell next rings.
  void watch(LinkId link, table::Bell bell);
  void ring(table::Bell bell);

  /// The call is answered by `tell`. It takes the place of an earlier one.
  void listen(LinkId link, std::uint64_t call);
  Answers tell();

  void forget(LinkId link);

 private:
  struct Listener {
    std::set<table::Bell> watched;
    wire::BellsHeard news;
    std::uint64_t call = 0;
  };

  Listener& listener(LinkId link);
  void unwatch_all(LinkId link, Listener& listener);

  std::map<LinkId, Listener> listeners_;
  std::unordered_map<table::Bell, std::set<LinkId>> watchers_;
  std::set<LinkId> to_tell_;
};

}  // namespace p2hp::datapool
