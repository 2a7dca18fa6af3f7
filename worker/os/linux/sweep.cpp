#include "worker/os/linux/sweep.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "worker/os/linux/launcher_channel.hpp"
#include "worker/os/linux/privileges.hpp"
#include "worker/os/linux/process_table.hpp"

namespace p2hp::worker {
namespace {

/// Reaps and counts the children that have ended, and says whether any is left.
bool has_living_children(std::size_t& count) {
  pid_t reaped = 0;
  while ((reaped = ::waitpid(-1, nullptr, WNOHANG | __WALL)) > 0) ++count;
  return reaped == 0;
}

void kill_namespace() {
  // Anywhere else, this would kill all that the PC's owner is running.
  if (::getpid() != 1 || ::getppid() != 0) {
    throw Error(ErrorCode::failed, "the launcher is not process 1");
  }
  ::kill(-1, SIGKILL);
}

}  // namespace

std::size_t sweep_processes(Isolation isolation) {
  std::size_t count = 0;
  while (has_living_children(count)) {
    if (isolation == Isolation::namespaces) {
      kill_namespace();
    } else {
      for (const pid_t process : descendants()) ::kill(process, SIGKILL);
    }
    if (::waitpid(-1, nullptr, __WALL) > 0) ++count;
  }
  return count;
}

void fork_under_keeper() {
  checked(::prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), "cannot adopt a task's orphans");
  seal_launcher(SIGTERM);
  const pid_t child = checked(::fork(), "cannot start the launcher");
  if (child == 0) return;
  ::close(LauncherChannel::launcher_descriptor);
  ::prctl(PR_SET_NAME, "task-keeper", 0, 0, 0);  // which killing "p2hp" by name spares
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  ::sigaddset(&signals, SIGTERM);
  while (::waitpid(child, nullptr, WNOHANG) == 0) {
    if (::sigwaitinfo(&signals, nullptr) == SIGTERM) ::kill(child, SIGTERM);
  }
  sweep_processes(Isolation::landlock);
  ::_exit(EXIT_SUCCESS);
}

}  // namespace p2hp::worker
