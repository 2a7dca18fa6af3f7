#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "worker/os/linux/enclosure.hpp"
#include "worker/os/linux/launcher_process.hpp"
#include "worker/os/linux/system_files.hpp"
#include "worker/os/linux/task_runner.hpp"
#include "worker/os/sandbox.hpp"

namespace p2hp::worker {
namespace {

/// The worker's keys and other jobs' data lie near its scratch folder.
void require_hidden_from_tasks(const fs::path& scratch) {
  if (const std::optional<fs::path> shared = shared_folder_of(scratch)) {
    throw Error(ErrorCode::failed, "tasks may read all of " + shared->string() +
                                       "; keep the worker's folder somewhere else");
  }
}

/// When the PC runs out of memory, the kernel is to pick a task, not one of the owner's programs.
void volunteer_for_memory_kills() {
  const Descriptor score(::open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  if (score) write_all(score.get(), "1000");
}

Enclosure shut_in(const SandboxOptions& options) {
  require_hidden_from_tasks(options.scratch);
  checked(::access("/proc/thread-self/children", F_OK), "the kernel does not list children");
  volunteer_for_memory_kills();
  const FolderPaths folders = create_task_folders(options);
  if (options.isolation == Isolation::namespaces) return enter_namespaces(folders);
  return enter_landlock(folders, options.landlock_version_limit);
}

/// Ends by an exception, at the latest when the worker hangs up.
[[noreturn]] void serve(LauncherChannel& channel) {
  checked(::fcntl(channel.descriptor(), F_SETFD, FD_CLOEXEC),
          "cannot set up the launcher's socket");
  ::prctl(PR_SET_NAME, launcher_name, 0, 0, 0);
  ::umask(022);
  const SandboxOptions options = channel.receive_options();
  TaskRunner runner(options, shut_in(options), channel);
  channel.send_ready();
  for (;;) {
    Order order = channel.receive_order();
    if (order.kind == Order::Kind::run) {
      channel.send_report(runner.run(std::move(order.request), std::move(order.descriptors)));
    } else if (order.kind == Order::Kind::clear) {
      runner.clear();
      channel.send_ready();
    }
  }
}

}  // namespace

void become_launcher_if_asked(int argc, char** argv) {
  if (argc != 1 || std::string_view(argv[0]) != launcher_name) return;
  LauncherChannel channel{Descriptor(LauncherChannel::launcher_descriptor)};
  try {
    serve(channel);
  } catch (const std::exception& error) {
    channel.send_error(error.what());
  }
  ::_exit(EXIT_FAILURE);  // the program's exit handlers are not meant for a launcher
}

}  // namespace p2hp::worker
