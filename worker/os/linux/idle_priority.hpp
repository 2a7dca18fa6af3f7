#pragma once

#include <sys/types.h>

#include <cstdint>

#include "fdtp/posix/descriptor.hpp"

/// The kernel shares the CPU out among sessions ("autogroups") first, by a nice level that each has
/// for itself. A thread's own priority counts only within its session.
namespace p2hp::worker {

inline constexpr int io_priority_of_process = 1;  // its header is not valid C++
inline constexpr std::uint32_t idle_io_priority = 3U << 13;

/// Gives the session of a process the least share, if it has more. `processes` is a writable /proc.
/// Returns false if the call should be repeated: the kernel allows a PC ten changes a second.
bool lower_session(const Descriptor& processes, pid_t process);

}  // namespace p2hp::worker
