#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <thread>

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

/// For all tasks. With no leave to raise a priority, a task cannot leave SCHED_IDLE either.
void lower_resource_limits(bool idle_priority) {
  constexpr rlim_t most_open_files = 16384;
  const auto lower = [](auto resource, rlim_t most) {
    rlimit limit{};
    checked(::getrlimit(resource, &limit), "cannot read a resource limit");
    limit = {std::min(limit.rlim_cur, most), std::min(limit.rlim_max, most)};
    checked(::setrlimit(resource, &limit), "cannot lower a resource limit");
  };
  lower(RLIMIT_NOFILE, most_open_files);
  lower(RLIMIT_RTPRIO, 0);
  if (idle_priority) lower(RLIMIT_NICE, 0);
}

/// Since Linux 5.14 a user namespace counts its own processes. Elsewhere the count includes all of
/// the user's, and so those of the other slots.
void limit_processes(Enclosure& enclosure, std::uint64_t limit) {
  constexpr std::uint64_t usual_base = 1024;
  constexpr std::uint64_t usual_per_core = 32;
  if (limit == 0) limit = usual_base + usual_per_core * std::thread::hardware_concurrency();
  utsname system{};
  struct sysinfo whole_pc{};
  rlimit inherited{};
  checked(::uname(&system) | ::sysinfo(&whole_pc) | ::getrlimit(RLIMIT_NPROC, &inherited),
          "cannot count processes");
  const bool counts_own =
      enclosure.isolation == Isolation::namespaces && ::strverscmp(system.release, "5.14") >= 0;
  enclosure.process_limit = limit;
  enclosure.process_stop = std::min<std::uint64_t>(
      counts_own ? 2 * limit : whole_pc.procs + 4 * limit, inherited.rlim_cur);
}

Enclosure shut_in(const SandboxOptions& options, const std::vector<std::string>& mounted) {
  require_hidden_from_tasks(options.scratch);
  checked(::access("/proc/thread-self/children", F_OK), "the kernel does not list children");
  volunteer_for_memory_kills();
  lower_resource_limits(options.idle_priority);
  FolderPaths folders = create_task_folders(options);
  folders.mounted_inputs = mounted;
  Enclosure enclosure = options.isolation == Isolation::namespaces
                            ? enter_namespaces(folders, options)
                            : enter_landlock(folders, options);
  limit_processes(enclosure, options.process_limit);
  return enclosure;
}

/// Ends by an exception, at the latest when the worker hangs up.
[[noreturn]] void serve(LauncherChannel& channel) {
  checked(::fcntl(channel.descriptor(), F_SETFD, FD_CLOEXEC),
          "cannot set up the launcher's socket");
  ::prctl(PR_SET_NAME, launcher_name, 0, 0, 0);
  ::umask(022);
  const auto [options, mounted] = channel.receive_options();
  const Mapped<Gauges> gauges = map_shared<Gauges>(channel.receive_descriptors().at(0));
  TaskRunner runner(options, shut_in(options, mounted), channel, *gauges);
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
  const std::string_view name = argc == 1 ? argv[0] : "";
  if (name != launcher_name && name != nursery_name) return;
  LauncherChannel channel{Descriptor(LauncherChannel::launcher_descriptor)};
  try {
    if (name == nursery_name) run_nursery(channel);
    serve(channel);
  } catch (const std::exception& error) {
    channel.send_error(error.what());
  }
  ::_exit(EXIT_FAILURE);  // the program's exit handlers are not meant for a launcher
}

}  // namespace p2hp::worker
