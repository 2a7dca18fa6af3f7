#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "fdtp/schema/scheduling.pb.h"
#include "fdtp/values/range_set.hpp"
#include "fdtp/values/time.hpp"

namespace p2hp::dispatcher {

/// One job's tasks within a domain. A granted task waits here until it is `out`: with a worker, or
/// finished and not yet recorded. A worker that comes from elsewhere may bring tasks that are out
/// without being granted.
class JobQueue {
 public:
  const std::optional<wire::JobDescription>& description() const { return description_; }
  void describe(wire::JobDescription description);

  // What the Datapool says.

  void grant(const RangeSet& tasks);
  /// Replaces what was granted. Tasks that are new to it wait for their workers until `hold_until`.
  void regrant(const RangeSet& tasks, Instant hold_until);
  void add_inputs(wire::Inputs&& inputs);
  /// The tasks have a recorded result.
  void settle(const RangeSet& tasks);
  /// Their results were refused, and they must run again.
  void reopen(const RangeSet& tasks);

  // What the Datapool should be asked.

  const RangeSet& without_input() const { return without_input_; }
  std::size_t input_bytes() const { return input_bytes_; }
  RangeSet ungranted() const { return out_ - granted_; }

  /// The monitor wants tasks back. That lapses unless it is repeated.
  void recall(Instant now, const wire::Recall& request);
  /// How many tasks the monitor still wants.
  std::uint64_t owed() const { return owed_; }
  /// Offers those of a slow worker's tasks that have no second run yet, if the monitor would have
  /// them run in another domain.
  void offer_overdue(const RangeSet& tasks);
  /// Gives up the tasks that it owes.
  RangeSet take_owed();

  // What happens in the domain.

  std::uint64_t ready() const { return ready_.size(); }
  RangeSet take_ready(std::uint64_t count);
  RangeSet take_ready(const RangeSet& wanted);
  /// Takes those of a slow worker's tasks that have no second run yet.
  RangeSet take_copies(const RangeSet& tasks, std::uint64_t count);
  /// Of one that has just been taken.
  wire::Task task(TaskIndex index) const;
  void adopt(const RangeSet& tasks);
  void put_back(const RangeSet& tasks);
  /// False if the task has failed and should be tried again. Otherwise the result is final.
  bool finish(wire::Result& result, const std::string& worker, std::uint64_t its_memory);
  void keep(const wire::Checkpoint& checkpoint);

  /// Zero until a task has finished.
  Duration task_time() const { return task_time_; }
  /// How many tasks keep one slot busy until more can arrive.
  std::uint64_t depth() const;
  /// How many slots the job's tasks fill.
  double occupancy() const;

  /// Ends holds and recalls whose time has come, and says when the next one ends.
  Instant expire(Instant now);

 private:
  void enqueue(const RangeSet& tasks);
  void dequeue(const RangeSet& tasks);
  void forget(const RangeSet& tasks);
  RangeSet runnable(const RangeSet& tasks) const;

  std::optional<wire::JobDescription> description_;
  RangeSet granted_;
  // A granted task is in one of these four.
  RangeSet held_back_;
  RangeSet without_input_;
  RangeSet ready_;
  RangeSet out_;
  RangeSet finished_;  // of those that are out
  RangeSet copied_;
  Instant hold_until_ = never;

  std::unordered_map<TaskIndex, wire::Task> inputs_;
  RangeSet with_input_;
  std::size_t input_bytes_ = 0;
  std::map<TaskIndex, std::vector<std::string>> failures_;
  std::map<TaskIndex, std::uint64_t> memory_;
  Duration task_time_{};
  std::uint64_t owed_ = 0;
  Instant owed_until_ = never;
  bool may_owe_overdue_ = false;
  RangeSet offered_;
};

using JobQueues = std::map<JobId, JobQueue>;

}  // namespace p2hp::dispatcher
