#pragma once

#include "dispatcher/roster.hpp"

/// How many of each job's tasks a domain can run at once, which the monitor grants by.
namespace p2hp::dispatcher::places {

/// Workers that are still looking for a program count, and are asked if they have not been.
void count(Roster& roster, Job& job, Outbox& out);

/// Heartbeats only ever worsen the least free disk and whether any worker is choosy. This finds
/// both anew, if a job depends on them.
void find_extremes(Roster& roster);

/// Counts again for the jobs from `next` on, as far as a bounded effort goes. Returns where to go
/// on.
JobId recount(Roster& roster, JobId next, Outbox& out);

/// Has the worker say whether it has the programs, unless it was lately asked.
void look_for(Instant now, Worker& worker, const wire::Needs& needs, Outbox& out);

}  // namespace p2hp::dispatcher::places
