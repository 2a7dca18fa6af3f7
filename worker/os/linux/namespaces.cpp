#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>

#include "worker/os/linux/enclosure.hpp"
#include "worker/os/linux/minimal_root.hpp"
#include "worker/os/linux/pipe.hpp"
#include "worker/os/linux/privileges.hpp"
#include "worker/os/linux/system_call_filter.hpp"

namespace p2hp::worker {
namespace {

constexpr Account inside{1000, 1000};
constexpr std::string_view host_name = "p2hp";

void map_account(pid_t child, Account outside) {
  const auto write_setting = [&](const char* name, const std::string& value) {
    const Descriptor file = open_file(fs::path("/proc") / std::to_string(child) / name, O_WRONLY);
    checked(::write(file.get(), value.data(), value.size()), std::string("cannot write ") + name);
  };
  const auto mapping = [](unsigned inner, unsigned outer) {
    return std::to_string(inner) + " " + std::to_string(outer) + " 1";
  };
  write_setting("setgroups", "deny");
  write_setting("uid_map", mapping(inside.user, outside.user));
  write_setting("gid_map", mapping(inside.group, outside.group));
}

/// Returns in the child, once it has an account. If that fails, the parent throws and the child
/// exits.
void fork_into_namespaces(bool network) {
  checked(::prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0), "cannot tie the launcher to its slot");
  Pipe mapped;
  const long flags = CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNS | (network ? 0 : CLONE_NEWNET) |
                     CLONE_NEWIPC | CLONE_NEWUTS | SIGCHLD;
  const auto child = static_cast<pid_t>(checked(
      ::syscall(SYS_clone, flags, nullptr, nullptr, nullptr, nullptr), "cannot create namespaces"));
  if (child == 0) {
    mapped.writer.close();
    char sign = 0;
    if (read_some(mapped.reader.get(), {&sign, 1}) == 0) ::_exit(EXIT_FAILURE);
    return;
  }
  map_account(child, task_account());
  write_all(mapped.writer.get(), "!");
  // Process 1 can be reaped only when its namespace is empty, so the worker may rely on our exit.
  TEMP_FAILURE_RETRY(::waitpid(child, nullptr, 0));
  ::_exit(EXIT_SUCCESS);
}

/// The namespace's own loopback, on which a task's processes can talk to each other.
void raise_loopback() {
  const Descriptor socket(
      checked(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0), "cannot create a socket"));
  ifreq request{};
  std::memcpy(request.ifr_name, "lo", sizeof "lo");
  request.ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING;
  checked(::ioctl(socket.get(), SIOCSIFFLAGS, &request), "cannot set up the sandbox's loopback");
}

void empty_bounding_set() {
  for (int capability = 0; ::prctl(PR_CAPBSET_READ, capability, 0, 0, 0) >= 0; ++capability) {
    checked(::prctl(PR_CAPBSET_DROP, capability, 0, 0, 0), "cannot drop a capability");
  }
}

}  // namespace

Enclosure enter_namespaces(const FolderPaths& host_folders, const SandboxOptions& options) {
  if (started_by_root()) checked(::setgroups(0, nullptr), "cannot leave root's groups");
  fork_into_namespaces(options.network);
  if (::getpid() != 1) throw Error(ErrorCode::failed, "the launcher is not process 1");
  checked(::setpgid(0, 0), "cannot start a process group");
  checked(::sethostname(host_name.data(), host_name.size()), "cannot name the sandbox");
  if (!options.network) raise_loopback();

  // Only the worker's account can reach the folders, and only the tasks' can own the new root.
  const MinimalRoot root(host_folders);
  switch_account(inside);
  auto [folders, processes] = root.enter(inside, host_name, options.network);
  Enclosure enclosure{Isolation::namespaces, std::move(folders)};
  if (options.idle_priority) enclosure.sessions = std::move(processes);
  // Abstract Unix sockets, such as the desktop's, come with the host's network.
  const bool has_scopes = options.network && landlock_has_scopes(options.landlock_version_limit);
  if (has_scopes) enclosure.ruleset = create_socket_scope();

  empty_bounding_set();
  // This one does nothing in a user namespace. But nobody may change the priority or the cores of
  // a process that has a capability they lack, and later tasks would inherit such a change.
  drop_capabilities(CAP_WAKE_ALARM);
  seal_launcher(SIGKILL);
  filter_calls_in_namespaces(options, has_scopes);
  return enclosure;
}

}  // namespace p2hp::worker
