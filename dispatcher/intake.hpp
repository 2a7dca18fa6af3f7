#pragma once

#include "dispatcher/result_log.hpp"
#include "dispatcher/roster.hpp"

namespace p2hp::dispatcher {

/// Takes in the checkpoints and results that a worker reports of one job. It answers only for tasks
/// that it holds. Throws, before any result is taken, if one is past the limits.
void take_in(Roster& roster, Worker& worker, Holding& holding, wire::JobResults&& batch,
             ResultLog& results, Outbox& out);

}  // namespace p2hp::dispatcher
