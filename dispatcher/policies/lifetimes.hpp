#pragma once

#include "dispatcher/worker.hpp"
#include "fdtp/schema/inquiry.pb.h"

/// Workers that stop for good at a known time, such as those in a batch system's allocation.
namespace p2hp::dispatcher::lifetimes {

/// Whether a task that starts now would end before the worker does: by its time limit, or else by
/// what the job's tasks have taken. `job` is null if the domain knows only its needs. A lack is
/// added to `obstacles`, if that is given.
bool has_time_for(Instant now, const Worker& worker, const wire::Needs& needs, const Job* job,
                  wire::Explanation* obstacles = nullptr);

/// For a worker that goes. If its time is up, its tasks have proved to need more than they had.
void learn_from_end(Instant now, Worker& worker);

}  // namespace p2hp::dispatcher::lifetimes
