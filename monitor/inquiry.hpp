#pragma once

#include <map>
#include <set>
#include <string>

#include "fdtp/messages/core.hpp"

namespace p2hp::monitor {

/// One user's `ListWorkers`, `Explain` or `Peek`, while those who each know a part are asked.
class Inquiry {
 public:
  /// `answer` has the user's call, and a body of the right kind with what the monitor itself knows.
  /// Of two runs of a task, a `Peek` gets the `attempt` that it has been following.
  Inquiry(Instant now, Link asker, wire::Message answer, std::set<LinkId> sources,
          std::uint64_t attempt = 0);

  void add(LinkId source, wire::Message&& part);
  void give_up_on(LinkId source) { awaited_.erase(source); }

  /// Answers once all have been heard or the deadline has passed, and says whether it did.
  bool answer_if_due(Instant now, Outbox& out);

  Instant deadline() const { return deadline_; }

 private:
  void add_worker(wire::WorkerStatus&& worker);

  Instant deadline_;
  Link asker_;
  wire::Message answer_;
  std::set<LinkId> awaited_;
  std::uint64_t attempt_;
  bool can_be_checked_ = false;  // in some domain
  std::map<std::string, wire::WorkerStatus> workers_;
};

}  // namespace p2hp::monitor
