#pragma once

#include <string>

#include "dispatcher/result_log.hpp"
#include "dispatcher/roster.hpp"
#include "fdtp/messages/uplink.hpp"

namespace p2hp::dispatcher {

/// Makes the writes that need the dispatcher's epoch: claims and releases of tasks, and commits of
/// results.
class Committer {
 public:
  Committer(Roster& roster, ResultLog& results, Uplink& datapool)
      : roster_(roster), results_(results), datapool_(datapool) {}

  /// Has all tasks claimed that workers hold without a grant.
  void on_new_epoch() { claims_due_ = true; }

  bool is_latest_commit(std::uint64_t call) const { return call == commit_call_; }
  void on_committed() { last_refusal_.clear(); }
  /// For a commit that was refused for another reason than its epoch.
  void pause(Instant now, const std::string& why, Outbox& out);

  /// The link must be open. Returns when to call it again at the latest.
  Instant advance(Instant now, Epoch epoch, Outbox& out);

 private:
  Roster& roster_;
  ResultLog& results_;
  Uplink& datapool_;
  bool claims_due_ = false;
  std::uint64_t commit_call_ = 0;
  Instant last_commit_{};
  Instant next_commit_{};
  std::string last_refusal_;
};

}  // namespace p2hp::dispatcher
