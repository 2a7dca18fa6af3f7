#include "worker/os/linux/privileges.hpp"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "fdtp/posix/descriptor.hpp"

namespace p2hp::worker {
namespace {

constexpr Account nobody{65534, 65534};

void set_capabilities(std::optional<int> capability, bool inheritable) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3, .pid = 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (capability) {
    const unsigned bit = 1U << (*capability % 32);
    sets.at(*capability / 32) = {bit, bit, inheritable ? bit : 0};
  }
  checked(::syscall(SYS_capset, &header, sets.data()), "cannot set the launcher's capabilities");
}

}  // namespace

bool started_by_root() {
  return ::geteuid() == 0;
}

Account task_account() {
  return started_by_root() ? nobody : Account{::geteuid(), ::getegid()};
}

void switch_account(Account account) {
  checked(::setresgid(account.group, account.group, account.group),
          "cannot switch to the tasks' group");
  checked(::setresuid(account.user, account.user, account.user),
          "cannot switch to the tasks' user");
}

void drop_capabilities(std::optional<int> kept) {
  set_capabilities(kept, false);
}

void pass_capability_to_tasks(int capability) {
  set_capabilities(capability, true);
  checked(::prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, capability, 0, 0),
          "cannot pass a capability to tasks");
}

void seal_launcher(int death_signal) {
  const rlimit none{0, 0};
  checked(::setrlimit(RLIMIT_CORE, &none), "cannot turn core dumps off");
  checked(::prctl(PR_SET_DUMPABLE, 0, 0, 0, 0), "cannot hide the launcher's memory");
  checked(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "cannot forbid new privileges");
  checked(::prctl(PR_SET_PDEATHSIG, death_signal, 0, 0, 0), "cannot tie the launcher to its slot");
}

}  // namespace p2hp::worker
