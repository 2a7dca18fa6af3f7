#include "worker/os/linux/enclosure.hpp"
#include "worker/os/linux/privileges.hpp"
#include "worker/os/sandbox.hpp"

namespace p2hp::worker {

std::vector<std::string> shortcomings_of(Isolation isolation) {
  const bool has_scopes = landlock_has_scopes(SandboxOptions().landlock_version_limit);
  if (isolation == Isolation::namespaces) {
    if (has_scopes) return {};
    return {
        "a task that may use the network has no Unix sockets; Landlock of Linux 6.12 mends that"};
  }
  std::vector<std::string> lines = {
      "a task that guesses a path can learn its size, owner and times, though not its content",
      "tasks can read the names of this PC's users and groups",
      "tasks have no /tmp, only $TMPDIR, and little of /proc",
      "tasks have no loopback, Unix sockets or System V IPC: MPI and multiprocessing.Manager fail",
      ("a task that starts too many processes can make other tasks fail to start theirs until it "
       "is ended, a moment later")};
  if (!has_scopes) lines.emplace_back("the launcher checks each signal that a task sends: slower");
  if (started_by_root()) {
    lines.emplace_back(
        "tasks ignore read permissions within the folders that are open to them; "
        "a worker started by an ordinary user has no such flaw");
  }
  return lines;
}

}  // namespace p2hp::worker
