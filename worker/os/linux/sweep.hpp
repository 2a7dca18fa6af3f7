#pragma once

#include "worker/os/sandbox.hpp"

namespace p2hp::worker {

/// Kills and reaps every descendant of the calling launcher.
void sweep_processes(Isolation isolation);

}  // namespace p2hp::worker
