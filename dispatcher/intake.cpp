#include "dispatcher/intake.hpp"

#include "dispatcher/checking/checks.hpp"
#include "dispatcher/checking/teller.hpp"
#include "dispatcher/history/recording.hpp"
#include "dispatcher/policies/blame.hpp"
#include "dispatcher/policies/copies.hpp"
#include "fdtp/schema/task.hpp"

namespace p2hp::dispatcher {
namespace {

void take_checkpoints(Instant now, Worker& worker, Holding& holding, const wire::JobResults& batch,
                      ResultLog& results) {
  ResultLog::Entry saved{.job = holding.job.id};
  for (const wire::Checkpoint& checkpoint : batch.checkpoints()) {
    check_checkpoint(checkpoint);
    const TaskIndex index = checkpoint.index();
    if (!holding.tasks().contains(index) || !holding.job.queue.is_under_way(index)) continue;
    const bool is_shared = checks::shares_checkpoints(worker, holding.job);
    History& history = holding.job.queue.history(index);
    history.checkpoint = checkpoint;
    holding.job.saves_checkpoints = true;
    history.checkpoint_only_for = is_shared ? "" : worker.name;
    // One that is saved on parting may hold nothing new.
    if (Run* run = holding.watch(index, {now, holding.width})) {
      history.preemptions = 0;
      history.lost = {};
      worker.last_progress = run->advanced = now;
    }
    if (is_shared) saved.add(checkpoint);
  }
  results.add(std::move(saved));
}

/// Sorts the results of one report into those that are final, provisional and of no use.
class Intake {
 public:
  Intake(Roster& roster, Worker& worker, Holding& holding, Outbox& out)
      : roster_(roster), worker_(worker), holding_(holding), out_(out) {}

  void add(wire::Result&& result) {
    const TaskIndex index = result.index();
    if (final_.tasks.contains(index) || released_.contains(index)) return;
    if (is_checked_ && (result.has_task() || holding_.comparisons.contains(index)))
      return add_verdict(result);
    if (!holding_.tasks().contains(index) || (is_checked_ && !job_.queue.is_open(index)))
      return reject(index);
    const Duration took = time_of(result.micros());
    result.set_micros(holding_.within_time_held(roster_.now, index, result.micros()));
    recorder_.add(result);
    // A group's processes tell nothing of each other's length, and nothing of their PCs.
    if (job_.is_group()) return final_.add(std::move(result));
    result.failure().empty() ? add_success(std::move(result), took)
                             : add_failure(std::move(result), took);
  }

  void close(ResultLog& results) {
    job_.timing.learn(successes_, worker_.link, worker_.reputation.pace);
    job_.queue.finish(holding_.remove(final_.tasks));
    copies::end_losers(roster_, worker_.link, job_, final_.tasks, out_);
    final_.checks_skipped = checks::are_skipped(worker_, job_);
    final_.patience = job_.patience();
    results.add(std::move(final_));
    teller_.close(results, worker_.link);
    if (released_.empty()) return;
    roster_.release(worker_, holding_, released_);
    roster_.fresh.insert(job_.id);
    if (!rejected_.empty()) Roster::send_settled(worker_, job_.id, rejected_, out_);
  }

 private:
  void reject(TaskIndex index) {
    released_.add(index);
    rejected_.add(index);
  }

  /// A worker marks a verdict with an empty `task`. One may cross with a preemption, so neither
  /// kind of answer is taken for the other.
  void add_verdict(const wire::Result& result) {
    if (!result.has_task()) return reject(result.index());
    released_.add(result.index());
    const auto asked = holding_.comparisons.find(result.index());
    if (asked != holding_.comparisons.end() && job_.queue.is_open(result.index()))
      teller_.add_verdict(asked->second, result);
  }

  void add_success(wire::Result&& result, Duration took) {
    const TaskIndex index = result.index();
    if (successes_.count == 0 || !holding_.suspect.empty()) blame::on_success(worker_, holding_);
    successes_.add(took);
    job_.timing.add(took);
    if (!result.files().empty()) roster_.locality.note(marks_of(result), worker_.link);
    if (is_checked_ && checks::is_provisional(roster_, worker_, job_, index)) {
      released_.add(index);
      return teller_.add_vote(worker_, std::move(result));
    }
    if (const History* history = job_.queue.find_history(index))
      blame::on_completed(roster_, job_, index, *history, out_);
    final_.add(std::move(result));
  }

  void add_failure(wire::Result&& result, Duration took) {
    const TaskIndex index = result.index();
    if (!job_.queue.is_under_way(index) ||
        !blame::on_failure(roster_, worker_, holding_, result, out_)) {
      return reject(index);
    }
    if (is_failed_spot_check(result)) {
      teller_.give_up(index);
      return reject(index);
    }
    if (result.cause() != wire::Result::EXPIRED) job_.timing.add(took);
    final_.add(std::move(result));
  }

  /// The only PC that could check a result has not managed to.
  bool is_failed_spot_check(const wire::Result& result) const {
    return !needs_agreement(job_.checking()) && job_.ballots.find(result.index()) != nullptr &&
           result.workers_size() == 1 && worker_.standing().trust() != wire::TRUSTED;
  }

  Roster& roster_;
  Worker& worker_;
  Holding& holding_;
  Outbox& out_;
  Job& job_ = roster_.edit(holding_.job.id);
  bool is_checked_ = is_checked(job_.checking());
  Teller teller_{roster_, job_, out_};
  Recorder recorder_{roster_, worker_, job_};
  ResultLog::Entry final_{.job = job_.id, .authors = {worker_.name}};
  Timing::Sample successes_;
  RangeSet released_;  // the worker is done with them, but its word is not final
  RangeSet rejected_;  // of those, the ones whose results it may forget
};

}  // namespace

void take_in(Roster& roster, Worker& worker, Holding& holding, wire::JobResults&& batch,
             ResultLog& results, Outbox& out) {
  take_checkpoints(roster.now, worker, holding, batch, results);
  if (batch.results().empty()) return;
  for (const wire::Result& result : batch.results()) check_result(result);
  worker.last_progress = roster.now;
  worker.is_overdue = false;
  Intake intake(roster, worker, holding, out);
  for (wire::Result& result : *batch.mutable_results()) intake.add(std::move(result));
  intake.close(results);
}

}  // namespace p2hp::dispatcher
