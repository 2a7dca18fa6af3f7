#pragma once

#include <future>

#include "worker/os/linux/task_folders.hpp"

namespace p2hp::worker {

/// Landlock does not govern every call, and a filter cannot tell a task's files and processes from
/// others. So the filter refers such calls to a thread of the launcher, which runs until the
/// launcher ends. Start it before the filter is installed, then give it the filter's listener.
std::promise<Descriptor> start_call_broker(const FolderPaths& folders);

}  // namespace p2hp::worker
