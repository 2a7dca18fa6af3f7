#pragma once

#include "dispatcher/roster.hpp"

/// Whether a failure is the task's or the PC's, and what follows for each. A PC is at fault only
/// once another has completed what it failed, so a task that fails everywhere sets no PC aside.
namespace p2hp::dispatcher::blame {

/// Once for each report in which the PC has completed tasks of the job.
void on_success(Worker& worker, Holding& holding);
/// A task that had failed has succeeded.
void on_completed(Roster& roster, Job& job, TaskIndex index, const History& history, Outbox& out);
/// Says whether the failure is final, and then completes it. Otherwise the task is tried again.
bool on_failure(Roster& roster, Worker& worker, Holding& holding, wire::Result& result,
                Outbox& out);

/// Keeps the worker from the job for a while.
void bar(Roster& roster, Worker& worker, Holding& holding, const std::string& reason, Outbox& out);
/// The worker has said that it will not run the job. It is asked again after a while.
void on_refusal(Roster& roster, Worker& worker, Holding& holding, const std::string& reason,
                Outbox& out);
/// Its owner allows other things now.
void forget_refusals(Worker& worker);

/// Whether nothing speaks against the PC for this job.
bool is_sound(const Worker& worker, JobId job);
/// Whether it has completed tasks of the job, and failed none since that another completed.
bool is_trusted(const Worker& worker, JobId job);
/// Whether its latest failures must be settled by other PCs before it starts more.
bool awaits_verdict(const Roster& roster, const Worker& worker, const Job& job);
/// Whether the task fits the worker, and there is no better PC to wait for.
bool may_retry_on(const Roster& roster, const Worker& worker, const Job& job, TaskIndex index,
                  const History& history);

/// Lets go of what no longer holds: suspicions of tasks that have left the domain, and more memory
/// for a task than any PC now has.
void review(Roster& roster);

}  // namespace p2hp::dispatcher::blame
