#pragma once

#include "dispatcher/roster.hpp"

/// Second runs of tasks that are stuck, frozen or on a slow PC, in slots that nothing else wants.
/// The first result wins.
namespace p2hp::dispatcher::copies {

/// Ends copies whose slots are wanted.
void give_way(Roster& roster, Outbox& out);

/// A worker may be alive and yet get nothing done.
bool is_overdue(Instant now, const Worker& worker);

/// Looks at every worker, and makes new copies. What finds no idle worker is offered to other
/// domains.
void relieve_the_slow(Roster& roster, Outbox& out);

/// A worker is back with tasks. Those that were started elsewhere meanwhile become copies there.
void pair_up(Roster& roster, const Worker& worker, Job& job, const RangeSet& tasks);

/// The tasks have a result from this worker, so their other runs are ended.
void end_losers(Roster& roster, LinkId winner, Job& job, const RangeSet& tasks, Outbox& out);

}  // namespace p2hp::dispatcher::copies
