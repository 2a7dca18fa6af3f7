#pragma once

#include "worker/os/linux/task_folders.hpp"
#include "worker/os/sandbox.hpp"

namespace p2hp::worker {

/// What a launcher needs to know once it has shut itself in.
struct Enclosure {
  Isolation isolation = Isolation::namespaces;
  FolderPaths folders;
  Descriptor ruleset;  ///< Under Landlock, the rules that each task puts on itself.
};

/// Returns in a child, which is process 1 of new namespaces. The calling process must have one
/// thread; it stays outside, waits for the child and exits.
Enclosure enter_namespaces(const FolderPaths& host_folders);

/// Makes the calling process a launcher whose tasks Landlock and a filter shut in.
Enclosure enter_landlock(const FolderPaths& folders, int version_limit);

}  // namespace p2hp::worker
