#pragma once

#include "dispatcher/roster.hpp"

namespace p2hp::dispatcher::preemption {

/// Ends running tasks for jobs that have waited a few seconds and would not get a slot soon: the
/// youngest of the user who is most above their share, or else those of the same user's jobs with a
/// lower priority, or with a later deadline when time runs short. A task that has lost much work in
/// this way is left alone for longer each time.
void make_room(Roster& roster, Outbox& out);

/// Tasks that the worker has not given back, long after it was told to, go to others.
void give_up_on_stuck_tasks(Roster& roster, Worker& worker);

}  // namespace p2hp::dispatcher::preemption
