#pragma once

#include "worker/os/linux/task_folders.hpp"
#include "worker/os/sandbox.hpp"

namespace p2hp::worker {

/// What a launcher needs to know once it has shut itself in.
struct Enclosure {
  Isolation isolation = Isolation::namespaces;
  FolderPaths folders;
  Descriptor ruleset;   ///< Landlock's rules, if there are any, which each task puts on itself.
  Descriptor sessions;  ///< At idle priority, a writable /proc for `lower_session`.
  std::uint64_t process_limit = 0;  ///< A task with more is ended when that is seen.
  std::uint64_t process_stop = 0;   ///< Its RLIMIT_NPROC, which holds between two looks.
};

/// Returns in a child, which is process 1 of new namespaces. The calling process must have one
/// thread; it stays outside, waits for the child and exits.
Enclosure enter_namespaces(const FolderPaths& host_folders, const SandboxOptions& options);

/// The same for a child whose tasks Landlock and a filter shut in.
Enclosure enter_landlock(const FolderPaths& folders, const SandboxOptions& options);

/// Whether Landlock can keep signals and abstract Unix sockets within a task, as from Linux 6.12.
bool landlock_has_scopes(int version_limit);

/// Rules that do only the latter.
Descriptor create_socket_scope();

}  // namespace p2hp::worker
