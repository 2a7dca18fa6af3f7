#pragma once

#include <sys/stat.h>

#include <string>
#include <vector>

#include "fdtp/posix/files.hpp"

namespace p2hp::worker {

/// Where a task finds its folders.
struct FolderPaths {
  fs::path task;
  fs::path temporary;
  fs::path shared_memory;
  fs::path inputs;
};

/// Creates the writable folders under `scratch`, for the tasks' account.
FolderPaths create_task_folders(const fs::path& scratch, const fs::path& inputs);

/// A folder that each task must find the same: empty but for some links.
class FreshFolder {
 public:
  FreshFolder(const fs::path& path, std::vector<fs::path> link_targets);

  /// Undoes what a task did to it. That costs one `fstat` if it did nothing.
  void restore();

 private:
  void fill();
  struct stat status() const;

  Descriptor folder_;
  std::vector<fs::path> link_targets_;
  struct stat untouched_{};
};

/// The folders that a task can write to. The task's own becomes the current one.
class TaskFolders {
 public:
  explicit TaskFolders(const FolderPaths& paths);

  /// Only for when no process of a task is left.
  void restore();

 private:
  FreshFolder task_;
  FreshFolder temporary_;
  FreshFolder shared_memory_;
};

}  // namespace p2hp::worker
