#pragma once

#include "fdtp/posix/descriptor.hpp"

// A filter binds the calling thread, and every process that it starts, for good.

namespace p2hp::worker {

/// Refuses the calls that lead out of namespaces, or into parts of the kernel no task needs.
void filter_calls_in_namespaces();

/// Also refuses what Landlock leaves open, or refers it to the listener that is returned.
/// `signals_scoped` says that Landlock keeps signals within a task.
Descriptor filter_calls_under_landlock(bool signals_scoped);

}  // namespace p2hp::worker
