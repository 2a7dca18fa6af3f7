#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "fdtp/messages/backoff.hpp"
#include "worker/core/pc.hpp"

namespace p2hp::worker {

/// One job's tasks on a worker, from their arrival until their results are acknowledged:
/// waiting for input, queued, running, uploading, unreported, reported.
class HeldJob {
 public:
  HeldJob(Stay stay, Description description);

  /// For a job of which a restart has left only results.
  explicit HeldJob(const Spool::Job& saved);

  Stay stay() const { return stay_; }
  const Description& description() const { return description_; }
  void describe(Description description) { description_ = std::move(description); }

  /// `order` places them among all that the worker has been given.
  void add(wire::Assign&& assignment, std::uint64_t order);

  /// Starts the fetch and the upload that are due, and says when the next one is.
  Instant move_files(Instant now, Pc& pc);
  /// Returns false if the tasks are better given back than waited for.
  bool on_fetched(Instant now, const std::optional<Error>& failure);
  void on_uploaded(Instant now, const std::optional<Error>& failure);

  /// The order of the next task that can run.
  std::optional<std::uint64_t> next_order() const;
  /// The order of the last task that has not started.
  std::optional<std::uint64_t> last_order() const;

  /// A few milliseconds of work, and no more than one slot's share of the queue.
  std::vector<wire::Task> take_batch(std::size_t slots);
  void on_progress(Progress&& progress);

  /// Gives up tasks that have not started, the last ones first, and says how many.
  std::uint64_t give_back(std::uint64_t count);

  /// Adds what the dispatcher has not heard, up to a batch; false if there is nothing.
  bool report(wire::Report& report);
  void settle(const RangeSet& tasks, Pc& pc);

  /// For a new dispatcher, which then hears every unacknowledged result again.
  wire::Attach::Holding reattach();

  std::uint64_t unreported() const { return unreported_.size(); }
  bool has_results() const;
  Spool::Job save() const;

 private:
  struct Queued {
    wire::Task task;
    std::uint64_t order;
  };

  /// A fetch or an upload: one at a time, with pauses after failures.
  struct Transfer {
    Backoff backoff;
    std::size_t items = 0;
    bool under_way = false;
    unsigned failures = 0;
    Instant next_try{};

    bool is_due(Instant now) const { return !under_way && now >= next_try; }
    void end(Instant now, bool succeeded);
  };

  void finish(wire::Result&& result);
  void fail(TaskIndex index, const std::string& why);
  void give_back_task(TaskIndex index);

  Stay stay_;
  Description description_;
  bool files_here_ = false;

  std::deque<Queued> unfetched_;
  std::deque<Queued> fetching_;
  std::deque<Queued> queue_;
  std::deque<wire::Result> uploads_;
  std::deque<wire::Result> results_;
  std::map<TaskIndex, wire::Result> reported_;
  RangeSet unreported_;  // all but those in `reported_`

  RangeSet returned_;
  RangeSet newly_uploading_;
  Transfer fetch_;
  Transfer upload_;
  std::uint64_t task_micros_ = 0;
};

}  // namespace p2hp::worker
