#pragma once

#include "worker/os/sandbox.hpp"

// A filter binds the calling thread, and every process that it starts, for good.

namespace p2hp::worker {

/// Refuses the calls that lead out of namespaces, or into parts of the kernel no task needs.
/// `sockets_scoped` says that Landlock keeps the host's abstract Unix sockets from a task.
void filter_calls_in_namespaces(const SandboxOptions& options, bool sockets_scoped);

/// Also refuses what Landlock leaves open, or refers it to the listener that is returned.
/// `signals_scoped` says that Landlock keeps signals within a task.
Descriptor filter_calls_under_landlock(const SandboxOptions& options, bool signals_scoped);

}  // namespace p2hp::worker
