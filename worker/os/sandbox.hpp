#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fdtp/posix/files.hpp"

namespace p2hp::worker {

/// How tasks are shut in on this PC.
enum class Isolation { namespaces, landlock };

/// Finds the strongest isolation that works here by trying it, using `scratch` as a sandbox would.
/// Throws, and says why, if there is none: such a worker must take no work.
Isolation probe_isolation(const fs::path& scratch);

struct SandboxOptions {
  Isolation isolation = Isolation::namespaces;
  /// A folder for this sandbox alone. It is created, and emptied of what a killed worker left.
  fs::path scratch;
  /// The job's files: every entry of this folder shows, read-only, in each task's folder. It
  /// must be complete by now, and readable by all users. An empty path stands for no files.
  fs::path inputs;
  /// Standard output up to this size is returned in memory, and anything longer in a file.
  std::size_t inline_output = 0;
  /// A task that prints more than this is ended.
  std::uint64_t output_limit = 0;
  /// Lets tests take the paths that an older kernel needs.
  int landlock_version_limit = std::numeric_limits<int>::max();
};

struct TaskExit {
  /// Empty if the task exited with status 0. Otherwise what happened, such as "exit status 3",
  /// "killed by signal 11 (Segmentation fault)" or "cannot run blastp: No such file or directory".
  std::string failure;
  std::string output;
  /// Holds the whole output, in place of `output`, if that is long. It lies under `scratch`, out
  /// of every task's reach; the caller moves it away before the next task.
  fs::path output_file;
  std::string error_tail;  ///< The last 4 KiB of standard error.
};

/// One slot's launcher, for the tasks of one job, one at a time. Calls block, and come from the
/// thread that made it; no task survives that thread. Calls throw if the sandbox itself fails,
/// which is the PC's fault and not the task's; the sandbox is of no more use then.
class Sandbox {
 public:
  explicit Sandbox(const SandboxOptions& options);
  /// Ends every process in the sandbox and removes its files.
  ~Sandbox();

  /// Starts a task in a fresh folder. A name without a slash is looked up on the sandbox's PATH.
  /// It gets /dev/null as standard input, `socket` (if any) as descriptor 3, and no other
  /// descriptor. `environment` holds NAME=VALUE entries beside the sandbox's own.
  void start(const std::vector<std::string>& argv, const std::vector<std::string>& environment = {},
             Descriptor socket = {});

  /// Waits until the task has ended and its processes and files have been swept.
  TaskExit wait();

  /// Kills the sandbox with all in it, so that `wait` throws at once. For any thread.
  void interrupt() noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The launcher is this same executable, started again. Every program that makes a `Sandbox` calls
/// this first in `main`; it does not return in a launcher.
void become_launcher_if_asked(int argc, char** argv);

}  // namespace p2hp::worker
