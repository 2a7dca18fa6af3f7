#pragma once

#include <p2hp/error.hpp>

#include <map>
#include <optional>

#include "worker/core/transfer.hpp"

namespace p2hp::worker {

/// One job's checkpoints on their way out: waiting, uploading, then reported. Only a task's latest
/// waits, and uploads pause in between, so tasks can save as often as they like.
class Checkpoints {
 public:
  explicit Checkpoints(const Visit& visit)
      : visit_(visit), upload_{Backoff(number(visit.stay) + 2)} {}

  bool empty() const { return waiting_.empty() && uploading_.empty() && uploaded_.empty(); }
  bool is_on_its_way(TaskIndex index) const;
  bool has_news() const { return !unreported_.empty(); }

  /// One that is past the limits is dropped.
  void add(wire::Checkpoint&& checkpoint);
  void forget(const RangeSet& tasks);

  /// Starts an upload if one is due, and says when the next one is. `awaited` skips the pause.
  Instant upload(Instant now, bool awaited);
  void on_uploaded(Instant now, const std::optional<Error>& failure);

  /// Adds those that the dispatcher has not heard of, until `bytes` makes a batch.
  void report(wire::JobResults& news, std::size_t& bytes);
  /// A new dispatcher hears of each task's last again.
  void reattach();

 private:
  using ByTask = std::map<TaskIndex, wire::Checkpoint>;

  const Visit& visit_;
  ByTask waiting_;
  ByTask uploading_;
  RangeSet forgotten_;  // of those that are uploading
  ByTask uploaded_;
  RangeSet unreported_;
  Transfer upload_;
  Instant upload_began_{};
  Instant pause_end_{};
};

}  // namespace p2hp::worker
