#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "dispatcher/job.hpp"

namespace p2hp::dispatcher {

/// A time without work, which is twice as long whenever it is needed again.
class Pause {
 public:
  bool holds(Instant now) const { return now < until_; }
  Instant until() const { return until_; }
  const std::string& reason() const { return reason_; }

  /// Does nothing while it holds.
  void begin(Instant now, std::string reason);
  /// The next is as short as the first.
  void relent() { length_ = {}; }
  void lift() { *this = {}; }

 private:
  Instant until_{};
  Duration length_{};
  std::string reason_;
};

/// What is known of a PC. It outlasts the PC's links.
struct Reputation {
  Pace pace;
  bool has_succeeded = false;
  // Since its last success.
  bool has_failed = false;
  unsigned faults = 0;  // tasks that it failed and another PC completed
  JobId first_fault{};
  Pause set_aside;

  wire::Standing standing;  // without a name until the Datapool has told it
  bool is_accused = false;  // excluded by this domain, which the Datapool has yet to record
};

/// A task that is in its slot for long enough to be worth watching by itself.
struct Run {
  Instant started;
  std::uint64_t width = 1;
  Instant advanced = started;  // when it last showed progress
  // The first and the latest progress that it has told.
  std::optional<float> first_progress{};
  Instant first_told{};
  float progress = 0;

  void on_progress(Instant now, float told);
  /// How long the whole task takes at the rate that it has shown.
  std::optional<Duration> length_by_progress() const;
};

/// One job's tasks on one worker.
class Holding {
 public:
  explicit Holding(Job& held) : job(held) {}

  Job& job;
  std::uint64_t width = 1;  // of the tasks that have no `Run`
  std::int64_t counted_parts = 0;
  bool described = false;
  RangeSet preempted;  // and not yet returned
  Instant preempted_at{};
  std::map<TaskIndex, std::uint64_t> raised_memory;  // that tasks were sent with
  std::map<TaskIndex, Comparison> comparisons;       // of the tasks that are the validator's

  bool has_succeeded = false;
  // Since its last success.
  RangeSet suspect;     // tasks that it failed, which no other PC has settled yet
  unsigned faults = 0;  // tasks that it failed and another PC completed
  Pause bar;
  bool has_refused = false;

  const RangeSet& tasks() const { return tasks_; }
  const std::map<TaskIndex, Run>& runs() const { return runs_; }
  RangeSet unfinished_tasks() const { return tasks_ - vacated_; }
  std::uint64_t unfinished() const { return tasks_.size() - vacated_.size(); }
  std::uint64_t watched_slots() const { return watched_slots_; }
  /// The slots that the tasks without a `Run` would take, and the parts that they keep supplied.
  std::uint64_t brief_demand() const { return (unfinished() - runs_.size()) * width; }
  std::int64_t brief_parts(Duration round_trip) const {
    return std::int64_t(brief_demand() * parts_per_slot / job.timing.depth(round_trip));
  }

  /// The worker got them at that time, unless it holds them already.
  void add(const RangeSet& tasks, Instant given);
  /// Cuts the time that the worker claims for a task down to the time for which it has had it.
  std::uint64_t within_time_held(Instant now, TaskIndex index, std::uint64_t micros) const;
  /// Time in which its tasks are frozen is no lack of progress.
  void excuse_until(Instant now);
  /// Null unless the task is held and unfinished. One that is watched already stays as it is.
  Run* watch(TaskIndex index, const Run& run);
  /// The tasks need no slot any more, though the worker has yet to report them.
  void vacate(const RangeSet& tasks);
  /// Returns those that it held.
  RangeSet remove(const RangeSet& tasks);

 private:
  void unwatch(const RangeSet& tasks);

  RangeSet tasks_;
  RangeSet vacated_;
  std::vector<std::pair<Instant, RangeSet>> given_;  // the latest last; some have left since
  std::size_t next_pruning_ = 0;
  Instant last_given_{};
  std::map<TaskIndex, Run> runs_;
  std::uint64_t watched_slots_ = 0;
};

struct Worker {
  /// Orders workers, the fastest first.
  using Seat = std::pair<int, LinkId>;

  LinkId link;
  std::string name;
  Reputation& reputation;
  wire::WorkerHeartbeat heartbeat{};
  std::map<JobId, Holding> holdings{};
  std::optional<JobId> reserved_for{};
  Instant last_progress{};
  Instant ends = never;  // it stops for good then
  bool is_overdue = false;
  bool is_withheld = false;  // drained, offline or being diagnosed; `Roster` keeps it
  Instant next_recall{};     // `never` while it has yet to answer one
  unsigned empty_handed_heartbeats = 0;
  Instant others_turn_ends{};  // after a gang, other users' tasks go before the next one
  std::map<std::string, Instant> asked_for{};  // programs that it has yet to tell of

  // Sums over its holdings, which `Roster::tally` keeps.
  Seat seat{};
  std::uint64_t unfinished = 0;
  std::uint64_t busy_slots = 0;
  std::uint64_t demand = 0;         // the slots that they take, or would
  std::uint64_t watched_slots = 0;  // of those, the ones that are not free again at once
  std::int64_t parts = 0;           // of slots that have their full depth of tasks

  /// Those that tasks may be given to.
  std::uint64_t slots() const { return is_withheld ? 0 : heartbeat.slots(); }
  std::uint64_t free_slots() const { return slots() - std::min(slots(), demand); }
  /// The slots that are free, or will be in a moment.
  std::uint64_t room() const { return slots() - std::min(slots(), watched_slots); }
  std::int64_t brief_parts() const { return parts - std::int64_t(watched_slots) * parts_per_slot; }
  const Pace& pace() const { return reputation.pace; }
  const wire::Standing& standing() const { return reputation.standing; }
  bool has_standing() const { return !standing().worker().empty(); }
  bool rests() const;
  /// Whether it takes only certain users' jobs, or only short tasks.
  bool is_choosy() const { return !heartbeat.software().users().empty() || ends != never; }
  Duration round_trip() const {
    return std::min<Duration>(1s, 1ms * heartbeat.round_trip_millis());
  }

  Holding* holding_of(JobId job);
  const Holding* holding_of(JobId job) const;

  /// How many of its slots the task takes.
  std::uint64_t width_of(const Job& job, const History* history = nullptr) const;
  /// How much longer a run is likely to take, if anything tells.
  std::optional<Duration> time_left(Instant now, const Job& job, const Run& run) const;
};

}  // namespace p2hp::dispatcher
