#pragma once

#include "worker/os/linux/privileges.hpp"
#include "worker/os/linux/task_folders.hpp"

namespace p2hp::worker {

/// The file system that tasks see. Only for a process with a mount namespace of its own.
class MinimalRoot {
 public:
  /// Takes hold of the host's folders, while the process can still reach them.
  explicit MinimalRoot(const FolderPaths& host_folders);

  /// Builds the root, pivots into it and lets go of the host's. Returns where the folders are now.
  FolderPaths enter(Account account, std::string_view host_name) const;

 private:
  Descriptor task_;
  Descriptor temporary_;
  Descriptor inputs_;
};

}  // namespace p2hp::worker
