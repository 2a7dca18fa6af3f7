#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fdtp/posix/files.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::worker {

/// How tasks are shut in on this PC.
enum class Isolation { namespaces, landlock };

/// Finds the strongest isolation that works here by trying it, using `scratch` as a sandbox would.
/// Throws, and says why, if there is none: such a worker must take no work.
Isolation probe_isolation(const fs::path& scratch);

/// What protects this PC less, or serves tasks worse, than it could: a sentence each, for its
/// owner. None under namespaces on a recent kernel.
std::vector<std::string> shortcomings_of(Isolation isolation);

/// A folder of this PC that tasks may read.
struct ShownFolder {
  fs::path source;  ///< Where it lies.
  fs::path place;   ///< Where tasks find it. Under Landlock that path leads to `source`.
  /// What the job calls it. In a task's arguments and environment, `place` is put for this.
  fs::path original;
  bool on_path = false;  ///< Its `bin` comes before the rest of the PATH.
};

/// A job's software as its tasks get it.
struct Software {
  std::vector<ShownFolder> folders;
  std::vector<std::string> environment;  ///< NAME=VALUE, unless a task sets the name.
};

/// The variable that tells a task where it finds `SandboxOptions::subtask_files`.
inline constexpr const char* subtask_files_variable = "P2HP_SUBTASK_FILES";

struct SandboxOptions {
  Isolation isolation = Isolation::namespaces;
  /// A folder for this sandbox alone. It is created, and emptied of what a killed worker left.
  fs::path scratch;
  /// The job's files: every entry of this folder shows, read-only, in each task's folder. It
  /// must be complete by now, and readable by all users. An empty path stands for no files.
  fs::path inputs;
  /// A folder, or an empty path, that tasks may read and whose content the caller may change while
  /// they run. It must exist by now, and it and all within must be readable by all users.
  fs::path subtask_files;
  /// A folder of named pipes, or an empty path: tasks may read and write those, and find it in
  /// `P2HP_TABLE_DOOR`. It must exist by now, and be open to all users.
  fs::path table_door;
  /// A program, or an empty path, that tasks find as `p2hp` at the end of their PATH.
  fs::path p2hp_program;
  Software software;
  /// Standard output up to this size is returned in memory, and anything longer in a file.
  std::size_t inline_output = 0;
  /// A task that prints more than this is ended.
  std::uint64_t output_limit = 0;
  /// Of standard error that is longer than this, the middle is left out.
  std::uint64_t error_limit = limits::command_error_output;
  /// Tasks get only the CPU and disk time that no other program wants.
  bool idle_priority = false;
  /// Tasks may resolve names and reach what this PC can reach by IP.
  bool network = false;
  /// A task with more processes and threads than this is ended. Zero stands for the usual number.
  std::uint32_t process_limit = 0;
  /// Lets tests take the paths that an older kernel needs.
  int landlock_version_limit = std::numeric_limits<int>::max();
};

/// A file on its way into or out of a task's folder.
struct TaskFile {
  std::string path;  ///< In the task's folder.
  fs::path content;  ///< Where the caller has it. Going in, an empty path stands for a folder.
  bool executable = false;
};

/// For all of a task's processes together. Zero stands for no limit.
struct TaskLimits {
  std::uint64_t memory_bytes = 0;
  std::uint64_t disk_bytes = 0;  ///< What it writes: in its folder, HOME, TMPDIR and /dev/shm.
  std::chrono::milliseconds time{0};
};

/// Memory and disk space of one sandbox. Its disk space is all that the running task has there:
/// what it has written and printed, and the copies of its own inputs.
struct Space {
  std::uint64_t memory_bytes = 0;
  std::uint64_t disk_bytes = 0;
};

/// What one task gets and owes beside its command. What is left empty costs nothing.
struct TaskTerms {
  /// Its own inputs, which go before the job's. It gets read-only copies, so their `content` may
  /// lie anywhere and may go once `start` has returned.
  std::vector<TaskFile> inputs;
  /// Its last checkpoint: the same, but writable, and before the inputs.
  std::vector<TaskFile> restored;
  /// Patterns, with their placeholders filled in. The folders that they name are made beforehand.
  std::vector<std::string> outputs;
  std::vector<std::string> checkpoints;
  /// Where outputs are moved to, under names of the sandbox's choice: a folder for this task alone,
  /// on the file system of `scratch`. It is made, or emptied, if there are any.
  fs::path outputs_to;
  TaskLimits limits;
  bool may_omit_outputs = false;  ///< Otherwise a pattern without wildcards must match a file.
  int standard_input = -1;        ///< A descriptor of the caller's, in place of /dev/null.
};

struct TaskExit {
  enum class Cause {
    fault,  ///< An exit status, a signal, a missing output, too much printed.
    out_of_memory,
    out_of_time,
    out_of_disk,
    no_program,
    ended,  ///< By `Sandbox::end_task`.
  };

  /// Empty if the task exited with status 0. Otherwise what happened, such as "exit status 3",
  /// "killed by signal 11 (Segmentation fault)" or "cannot run blastp: No such file or directory".
  std::string failure;
  Cause cause = Cause::fault;  ///< Of a failure.
  std::string output;
  /// Holds the whole output, in place of `output`, if that is long. It lies under `scratch`, out
  /// of every task's reach; the caller moves it away before the next task.
  fs::path output_file;
  std::string error_tail;  ///< The last 4 KiB of standard error.
  /// Holds standard error if `error_tail` is not all of it. It is treated like `output_file`.
  fs::path error_file;
  /// Its outputs, by path, within the limits of one task's files. None if it failed.
  std::vector<TaskFile> files;
  /// If it failed or was ended: its checkpoint files, if they have changed since the last snapshot
  /// and none can be half-written. They are moved to `outputs_to`.
  std::vector<TaskFile> checkpoint;
  std::uint64_t peak_memory_bytes = 0;
  /// From 0 to 255 if its program ran and exited by itself, within the limits.
  std::optional<int> exit_status;
  int signal = 0;  ///< That ended its program, within the limits.
};

/// What came of looking at a task's checkpoint files.
struct Snapshot {
  enum class State {
    unchanged,  ///< Since the last snapshot or the start. Or there are none, or the task has ended.
    busy,       ///< One is being written; ask again soon.
    taken,
  };
  State state = State::unchanged;
  std::vector<TaskFile> files;  ///< Copies of all of them, if it was taken.
};

/// A stretch of what a running task has printed on one stream.
struct Printed {
  std::string bytes;
  std::uint64_t size = 0;  ///< Of the stream so far.
};

enum class TaskStream { output, error };

/// One slot's launcher, for the tasks of one job, one at a time. Calls block, and come from the
/// thread that made it unless they say otherwise; that thread must outlive it. Calls throw if the
/// sandbox itself fails, which is the PC's fault and not the task's; it is of no more use then.
class Sandbox {
 public:
  explicit Sandbox(const SandboxOptions& options);
  /// Ends every process in the sandbox and removes its files.
  ~Sandbox();

  /// Starts a task in a fresh folder. A name without a slash is looked up on the task's PATH.
  /// It gets the terms' standard input or /dev/null, `socket` (if any) as descriptor 3, and no
  /// other descriptor. `environment` holds NAME=VALUE entries beside the sandbox's own. The limits
  /// hold whether or not anybody waits.
  void start(const std::vector<std::string>& argv, const std::vector<std::string>& environment = {},
             Descriptor socket = {}, const TaskTerms& terms = {});

  /// Waits until the task has ended and its processes and files have been swept.
  TaskExit wait();

  /// The same, but it returns nothing once the time has passed or `wake` has been called.
  std::optional<TaskExit> wait_for(std::chrono::milliseconds time);

  /// Copies the running task's checkpoint files, if they have changed and none is being written,
  /// to a folder that is made or emptied then. The task's processes stand still meanwhile.
  Snapshot take_snapshot(const fs::path& folder);

  /// Makes the present or next `wait_for` return. For any thread.
  void wake() noexcept;

  /// Kills the task, if `start` has been entered and its exit has not been returned. That then has
  /// the cause `ended`, unless the task ended by itself first. For any thread; it does not block.
  void end_task() noexcept;

  /// Sends a signal from 1 to 31 to all of the task's processes, or of the next task's if none
  /// runs. While they are frozen, all but SIGKILL wait. For any thread; it does not block.
  void signal(int number) noexcept;

  /// Stops the task's processes within a second, and those of any task that starts before `thaw`.
  /// Its time limit stands still, and all other calls work. A task that keeps waking itself fails.
  /// Both are for any thread, do not block, and may be repeated.
  void freeze() noexcept;
  void thaw() noexcept;

  /// How long the sandbox has been frozen in all, up to now. What this grows by is no part of a
  /// task's run time. For any thread.
  std::chrono::steady_clock::duration frozen_time() const;

  /// The most that the PC's owner allows the running task, within a second, and later ones, beside
  /// their own limits. A task that passes it fails as `out_of_memory` or `out_of_disk`. Zero stands
  /// for no limit. For any thread; it costs no system call.
  void allow(Space most) noexcept;

  /// As last sampled; nothing between tasks. For any thread; it costs no system call.
  Space usage() const noexcept;

  /// At most `most` bytes from `offset` on, as of a tenth of a second ago or later. Empty if no
  /// task runs. For any thread.
  Printed peek(TaskStream stream, std::uint64_t offset, std::size_t most) const;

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
