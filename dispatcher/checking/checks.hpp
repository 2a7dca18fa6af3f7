#pragma once

#include "dispatcher/result_log.hpp"
#include "dispatcher/roster.hpp"
#include "fdtp/schema/inquiry.pb.h"

/// Which results are checked, and by whom. A task with a ballot is queued like any other, and its
/// next run is a further volunteer's, or the validator's.
namespace p2hp::dispatcher::checks {

/// Whether the worker's success is to be a vote. It may be left to chance, so ask once.
bool is_provisional(Roster& roster, const Worker& worker, const Job& job, TaskIndex index);

/// Whether its results would be spot-checked, were anyone there to check them.
bool are_skipped(const Worker& worker, const Job& job);

/// Whether other PCs may go on from the worker's checkpoints.
bool shares_checkpoints(const Worker& worker, const Job& job);

/// Whether a run of the task on this worker would count.
bool may_take(const Worker& worker, const Job& job, TaskIndex index);

/// Up to `count` ready tasks whose ballots the worker should take further.
RangeSet choose(const Roster& roster, const Worker& worker, const Job& job, std::uint64_t count);

/// Whether the job should start no new task until some of its ballots are closed.
bool is_backed_up(const Roster& roster, const Job& job);

Jury jury_for(const Roster& roster, JobId id, const wire::JobTerms& terms);

/// Whether the job's tasks are better off in another domain.
bool is_stuck(const Job& job);

/// What the domain lacks to check such a job, unless none of its PCs fits the job anyway.
void add_obstacles(const Jury& jury, const wire::Checking& rule, wire::Explanation& answer);

/// Closes ballots that nobody is left to take further.
void review(Roster& roster, ResultLog& results, Outbox& out);

}  // namespace p2hp::dispatcher::checks
