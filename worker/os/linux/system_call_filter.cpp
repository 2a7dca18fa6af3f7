#include "worker/os/linux/system_call_filter.hpp"

#include <sched.h>
#include <sys/socket.h>

#include <cerrno>

#include "worker/os/linux/seccomp_filter.hpp"

namespace p2hp::worker {
namespace {

/// What is refused under every isolation.
SeccompFilter basic_filter() {
  SeccompFilter filter;
  // New namespaces would hand a task capabilities, and mounts a way to reshape its files.
  filter.refuse({SCMP_SYS(clone), SCMP_SYS(unshare)}, EPERM,
                {has_bits(0, CLONE_NEWUSER, CLONE_NEWUSER)});
  filter.refuse({SCMP_SYS(setns), SCMP_SYS(mount), SCMP_SYS(umount2), SCMP_SYS(pivot_root),
                 SCMP_SYS(fsopen), SCMP_SYS(open_tree), SCMP_SYS(open_by_handle_at)},
                EPERM);
  filter.refuse({SCMP_SYS(ptrace), SCMP_SYS(process_vm_readv), SCMP_SYS(process_vm_writev),
                 SCMP_SYS(pidfd_getfd)},
                EPERM);
  // The user's keys and the kernel's log belong to no namespace. The rest is attack surface.
  filter.refuse(
      {SCMP_SYS(keyctl), SCMP_SYS(add_key), SCMP_SYS(request_key), SCMP_SYS(syslog), SCMP_SYS(bpf),
       SCMP_SYS(perf_event_open), SCMP_SYS(userfaultfd), SCMP_SYS(fanotify_init)},
      EPERM);
  // A filter cannot see what these are asked to do. Programs fall back on older calls.
  filter.refuse({SCMP_SYS(clone3), SCMP_SYS(io_uring_setup)}, ENOSYS);
  // An access list on its folder would outlive a task.
  filter.refuse({SCMP_SYS(setxattr), SCMP_SYS(lsetxattr), SCMP_SYS(fsetxattr),
                 SCMP_SYS(removexattr), SCMP_SYS(lremovexattr), SCMP_SYS(fremovexattr)},
                ENOTSUP);
  return filter;
}

}  // namespace

void filter_calls_in_namespaces() {
  SeccompFilter filter = basic_filter();
  filter.refuse({SCMP_SYS(prlimit64)}, EPERM, {equals(0, 1)});
  // Some other families, such as a virtual machine's line to its host, ignore network namespaces.
  filter.refuse({SCMP_SYS(socket)}, EAFNOSUPPORT, {{0, SCMP_CMP_GT, AF_NETLINK, 0}});
  for (std::uint32_t family = AF_INET + 1; family < AF_NETLINK; ++family) {
    if (family != AF_INET6) filter.refuse({SCMP_SYS(socket)}, EAFNOSUPPORT, {equals(0, family)});
  }
  filter.install();
}

}  // namespace p2hp::worker
