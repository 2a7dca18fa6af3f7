#pragma once

#include <map>
#include <set>
#include <string>

#include "fdtp/messages/core.hpp"

namespace p2hp::monitor {

/// One user's `ListWorkers`, while the dispatchers say who is online and the Datapool who has
/// joined.
class Census {
 public:
  Census(Instant now, LinkId asker, std::uint64_t call, std::set<LinkId> sources);

  void add(LinkId source, wire::WorkerList&& workers);
  void give_up_on(LinkId source) { awaited_.erase(source); }

  /// Answers once all have been heard or the deadline has passed, and says whether it did.
  bool answer_if_due(Instant now, Outbox& out);

  Instant deadline() const { return deadline_; }

 private:
  Instant deadline_;
  LinkId asker_;
  std::uint64_t call_;
  std::set<LinkId> awaited_;
  std::map<std::string, wire::WorkerStatus> workers_;
};

}  // namespace p2hp::monitor
