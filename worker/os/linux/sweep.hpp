#pragma once

#include "worker/os/sandbox.hpp"

namespace p2hp::worker {

/// Kills and reaps every descendant of the calling process. Returns how many there were.
std::size_t sweep_processes(Isolation isolation);

/// Returns in a child of the calling process, which must have one thread. That stays behind as the
/// child's keeper: if either is killed, the other is left to sweep, the child at SIGTERM.
void fork_under_keeper();

}  // namespace p2hp::worker
