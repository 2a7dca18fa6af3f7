#pragma once

#include <sys/types.h>

#include <vector>

#include "tests/fixtures/pool.hpp"

namespace p2hp::test {

/// False for a process that has ended, even if nobody has waited for it yet.
bool is_alive(pid_t process);

/// The living children of a process, their children, and so on.
std::vector<pid_t> descendants_of(pid_t ancestor);

/// Empty if the process has ended.
Words command_line_of(pid_t process);

}  // namespace p2hp::test
