#include "worker/os/linux/sweep.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <sstream>

namespace p2hp::worker {
namespace {

/// Reaps the children that have ended, and says whether any is left.
bool has_living_children() {
  pid_t reaped = 0;
  do {
    reaped = ::waitpid(-1, nullptr, WNOHANG | __WALL);
  } while (reaped > 0);
  return reaped == 0;
}

void kill_namespace() {
  // Anywhere else, this would kill all that the PC's owner is running.
  if (::getpid() != 1 || ::getppid() != 0) {
    throw Error(ErrorCode::failed, "the launcher is not process 1");
  }
  ::kill(-1, SIGKILL);
}

/// A child's id cannot pass to a stranger before it is reaped. Its own children become ours.
void kill_children() {
  std::istringstream children(read_file("/proc/thread-self/children"));
  for (pid_t child = 0; children >> child && child > 0;) ::kill(child, SIGKILL);
}

}  // namespace

void sweep_processes(Isolation isolation) {
  while (has_living_children()) {
    if (isolation == Isolation::namespaces) {
      kill_namespace();
    } else {
      kill_children();
    }
    ::waitpid(-1, nullptr, __WALL);
  }
}

}  // namespace p2hp::worker
