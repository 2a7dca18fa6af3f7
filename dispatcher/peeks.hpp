#pragma once

#include <map>
#include <string>

#include "fdtp/messages/core.hpp"

namespace p2hp::dispatcher {

/// The monitor's `Peek`s that have been passed on to workers. Each gets one answer, in bounded
/// time.
class Peeks {
 public:
  /// Without a worker, the answer is that the task is not running.
  void pass_on(Instant now, LinkId monitor, wire::Message&& request, LinkId worker, Outbox& out);

  /// Throws if the answer is past the limits.
  void on_answer(const Link& worker, wire::Message&& answer, Outbox& out);

  /// Answers for workers that are silent, and says when to call it again.
  Instant expire(Instant now, Outbox& out);

 private:
  struct Open {
    LinkId monitor;
    std::uint64_t call;
    LinkId worker;
    Instant deadline;
  };

  std::map<std::uint64_t, Open> open_;  // by our call to the worker
  std::uint64_t last_call_ = 0;
};

}  // namespace p2hp::dispatcher
