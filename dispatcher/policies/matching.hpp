#pragma once

#include "dispatcher/roster.hpp"

/// Who runs what next. A slot goes to the user whose turn it is, and then to the first of that
/// user's jobs that the worker can run. Only workers and jobs that have changed are looked at.
namespace p2hp::dispatcher::matching {

/// Keeps every slot a short time ahead.
void feed_all(Roster& roster, Outbox& out);

/// Takes queued tasks back for whoever has run dry. Returns when to call it again at the latest.
Instant take_back(Roster& roster, Outbox& out);

/// Gives the worker some tasks, and says whether there were any.
bool feed(Roster& roster, Worker& worker, Outbox& out);

/// Tasks that are equally wide on one worker.
struct Choice {
  RangeSet tasks;
  std::uint64_t width = 1;
};

/// Up to `count` of the job's ready tasks, the best for this worker, if it had room. The worker
/// must be admitted to the job.
Choice choose(Roster& roster, const Worker& worker, Job& job, std::uint64_t count);

/// Whether any task waits that the worker would take if it had room.
bool has_work_for(Roster& roster, const Worker& worker);

}  // namespace p2hp::dispatcher::matching
