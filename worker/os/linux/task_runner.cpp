#include "worker/os/linux/task_runner.hpp"

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "worker/os/linux/sweep.hpp"

namespace p2hp::worker {
namespace {

constexpr int task_socket = 3;

Descriptor open_child_signals() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  return Descriptor(checked(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK),
                            "cannot watch for the end of tasks"));
}

std::string describe(int status) {
  if (WIFSIGNALED(status)) {
    const int signal = WTERMSIG(status);
    return "killed by signal " + std::to_string(signal) + " (" + ::strsignal(signal) + ")";
  }
  return WEXITSTATUS(status) == 0 ? "" : "exit status " + std::to_string(WEXITSTATUS(status));
}

/// The part of the isolation that each task takes on by itself.
bool isolate(const Enclosure& enclosure) noexcept {
  if (enclosure.isolation == Isolation::namespaces) return ::setpgid(0, 0) == 0;
  // In another session, it cannot join the launcher's process group and signal that.
  return ::setsid() >= 0 && ::prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0) == 0 &&
         ::syscall(SYS_landlock_restrict_self, enclosure.ruleset.get(), 0) == 0;
}

}  // namespace

void TaskRunner::Unmap::operator()(StartErrors* errors) const {
  ::munmap(errors, sizeof *errors);
}

TaskRunner::TaskRunner(const SandboxOptions& options, Enclosure enclosure,
                       const LauncherChannel& channel)
    : options_(options),
      channel_(channel),
      enclosure_(std::move(enclosure)),
      folders_(enclosure_.folders),
      child_signals_(open_child_signals()) {
  void* page = ::mmap(nullptr, sizeof(StartErrors), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw os_error("cannot map memory");
  start_errors_.reset(static_cast<StartErrors*>(page));
}

TaskRunner::~TaskRunner() {
  sweep_processes(enclosure_.isolation);
}

TaskReport TaskRunner::run(TaskRequest request, TaskDescriptors descriptors) {
  TaskCommand command(std::move(request), enclosure_.folders);
  TaskOutput output(options_, std::move(descriptors.spool));
  const pid_t task = start(command, output, descriptors.socket);
  descriptors.socket.close();
  const std::optional<int> status = watch(task, output);
  sweep_processes(enclosure_.isolation);

  TaskReport report = output.finish();
  if (start_errors_->setup != 0) {
    errno = start_errors_->setup;
    throw os_error("cannot set up a task's process");
  }
  if (start_errors_->execution != 0) report.failure = command.explain(start_errors_->execution);
  if (report.failure.empty() && status) report.failure = describe(*status);
  folders_.restore();
  return report;
}

pid_t TaskRunner::start(TaskCommand& command, const TaskOutput& output, const Descriptor& socket) {
  *start_errors_ = {};
  // NOLINTNEXTLINE(bugprone-unsafe-functions): posix_spawn is slower, and cannot apply Landlock
  const pid_t task = ::vfork();
  if (task == 0) become_task(command, output, socket);
  return checked(task, "cannot start a process");
}

void TaskRunner::become_task(TaskCommand& command, const TaskOutput& output,
                             const Descriptor& socket) noexcept {
  sigset_t none;
  ::sigemptyset(&none);
  if (isolate(enclosure_) && ::dup2(output.output_pipe().writer.get(), STDOUT_FILENO) >= 0 &&
      ::dup2(output.error_pipe().writer.get(), STDERR_FILENO) >= 0 &&
      (!socket || ::dup2(socket.get(), task_socket) >= 0) &&
      ::sigprocmask(SIG_SETMASK, &none, nullptr) == 0) {
    start_errors_->execution = command.execute();
  } else {
    start_errors_->setup = errno;
  }
  ::_exit(127);
}

std::optional<int> TaskRunner::watch(pid_t task, TaskOutput& output) {
  std::array<pollfd, 4> events = {{{channel_.descriptor(), POLLRDHUP},
                                   {output.output_pipe().reader.get(), POLLIN},
                                   {output.error_pipe().reader.get(), POLLIN},
                                   {child_signals_.get(), POLLIN}}};
  const auto& [hang_up, printed, complained, child_ended] = events;
  while (!output.over_limit()) {
    checked(TEMP_FAILURE_RETRY(::poll(events.data(), events.size(), -1)), "cannot watch a task");
    if (hang_up.revents != 0) throw Error(ErrorCode::failed, "the sandbox was interrupted");
    if (printed.revents != 0) output.read_output();
    if (complained.revents != 0) output.read_error();
    if (child_ended.revents == 0) continue;
    if (const std::optional<int> status = reap(task)) return status;
  }
  return std::nullopt;
}

/// Orphans become the launcher's children, and are reaped here as well.
std::optional<int> TaskRunner::reap(pid_t task) {
  signalfd_siginfo signal{};
  checked(::read(child_signals_.get(), &signal, sizeof signal), "cannot watch a task");
  int status = 0;
  for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG | __WALL)) > 0;) {
    if (child == task) return status;
  }
  return std::nullopt;
}

}  // namespace p2hp::worker
