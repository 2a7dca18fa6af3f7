#pragma once

#include <cstdint>

/// Shared memory, message queues and semaphores of System V, which outlive their processes. Both
/// calls do nothing except in process 1, whose namespace holds only those of its tasks.
namespace p2hp::worker {

std::uint64_t system_v_bytes();

void remove_system_v_objects();

}  // namespace p2hp::worker
