#pragma once

#include <memory>

#include "worker/os/linux/enclosure.hpp"
#include "worker/os/linux/launcher_channel.hpp"
#include "worker/os/linux/task_command.hpp"
#include "worker/os/linux/task_output.hpp"

namespace p2hp::worker {

/// Runs tasks one after another, in a launcher that has shut itself in and blocks SIGCHLD.
class TaskRunner {
 public:
  TaskRunner(const SandboxOptions& options, Enclosure enclosure, const LauncherChannel& channel);
  /// Ends the processes of a task that `run` abandoned.
  ~TaskRunner();

  /// Returns when the task's processes and files are gone. Throws if the worker hangs up first.
  TaskReport run(TaskRequest request, TaskDescriptors descriptors);

 private:
  /// Why a child did not become the task.
  struct StartErrors {
    int setup = 0;
    int execution = 0;
  };
  struct Unmap {
    void operator()(StartErrors* errors) const;
  };

  pid_t start(TaskCommand& command, const TaskOutput& output, const Descriptor& socket);
  [[noreturn]] void become_task(TaskCommand& command, const TaskOutput& output,
                                const Descriptor& socket) noexcept;

  /// Returns the task's wait status, or nothing if it has printed too much.
  std::optional<int> watch(pid_t task, TaskOutput& output);
  std::optional<int> reap(pid_t task);

  const SandboxOptions& options_;
  const LauncherChannel& channel_;
  Enclosure enclosure_;
  TaskFolders folders_;
  Descriptor child_signals_;
  /// In shared memory, because ThreadSanitizer turns `vfork` into `fork`.
  std::unique_ptr<StartErrors, Unmap> start_errors_;
};

}  // namespace p2hp::worker
