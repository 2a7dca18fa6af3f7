#pragma once

#include <string>
#include <vector>

#include "worker/os/linux/launcher_channel.hpp"
#include "worker/os/linux/task_meter.hpp"

namespace p2hp::worker {

/// A request in the form that `execve` takes, made ready beforehand because a child that shares the
/// launcher's memory must not allocate.
class TaskCommand {
 public:
  TaskCommand(TaskRequest request, const FolderPaths& folders, const Software& software);
  TaskCommand(const TaskCommand&) = delete;
  TaskCommand& operator=(const TaskCommand&) = delete;

  /// Becomes the program. Returns the error number if it cannot be run.
  int execute() noexcept;

  /// The task's failure, for an error number from `execute`.
  Failure explain(int error) const;

 private:
  TaskRequest request_;
  std::string shell_ = "/bin/sh";
  std::string program_;
  std::vector<char*> argv_;  ///< Begins with a spare place, for the shell.
  std::vector<char*> environment_;
  bool holds_nul_ = false;
};

}  // namespace p2hp::worker
