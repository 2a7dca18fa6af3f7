#pragma once

#include "dispatcher/result_log.hpp"
#include "dispatcher/roster.hpp"

/// The tasks of process groups. Each is matched like any other, but only with its own worker and
/// only once; whatever keeps it from running there is its result.
namespace p2hp::dispatcher::groups {

/// Says whether the message is a monitor's notice about a group, and then takes it.
bool take_notice(Roster& roster, wire::Message& message, Outbox& out);

/// Takes the workers' names out of a group's description, since no worker needs them.
void describe(Roster& roster, Job& job, wire::JobDescription& description);

/// Tells the monitor which tasks have their workers here, for the groups that it has asked about.
void answer_rolls(Roster& roster, LinkId monitor, Outbox& out);

/// Up to `count` of the tasks that wait for this worker.
RangeSet choose(const Worker& worker, const Job& job, std::uint64_t count);

/// The worker has just been sent the tasks, or has attached with them.
void on_held(const Worker& worker, Job& job, const RangeSet& tasks, Outbox& out);

/// Fails the tasks, which the worker has returned.
void on_returned(Roster& roster, Worker& worker, Holding& holding, const RangeSet& tasks,
                 ResultLog& results);

/// Sees to the tasks that matching has left. Returns when to call it again at the latest.
Instant advance(Roster& roster, ResultLog& results, Outbox& out);

}  // namespace p2hp::dispatcher::groups
