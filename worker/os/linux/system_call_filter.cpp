#include "worker/os/linux/system_call_filter.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>

#include "worker/os/linux/idle_priority.hpp"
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
  // A lease on an input would hold up everyone else who opens it in the cache.
  filter.refuse({SCMP_SYS(fcntl)}, EINVAL, {equals(1, F_SETLEASE)});
  // It could fill the disk between two looks. The C library then writes the blocks instead.
  filter.refuse({SCMP_SYS(fallocate)}, EOPNOTSUPP);
  // These would hide memory and open files from the launcher.
  filter.refuse({SCMP_SYS(memfd_secret)}, ENOSYS);
  filter.refuse({SCMP_SYS(prctl)}, 0, {equals(0, PR_SET_DUMPABLE)});
  return filter;
}

/// Anybody may leave the idle I/O class. This is a filter of its own, since one filter cannot both
/// refuse and refer a call.
void keep_io_priority_idle() {
  SeccompFilter filter;
  filter.refuse({SCMP_SYS(ioprio_set)}, EPERM, {differs(2, idle_io_priority)});
  filter.install();
}

void allow_only_families(SeccompFilter& filter, std::initializer_list<std::uint32_t> allowed) {
  filter.refuse({SCMP_SYS(socket)}, EAFNOSUPPORT, {{0, SCMP_CMP_GT, AF_NETLINK, 0}});
  for (std::uint32_t family = AF_UNIX; family <= AF_NETLINK; ++family) {
    if (std::ranges::count(allowed, family) > 0) continue;
    filter.refuse({SCMP_SYS(socket)}, EAFNOSUPPORT, {equals(0, family)});
  }
}

/// A pair of datagram sockets can send to any address. SOCK_RAW gives one too.
void allow_only_connected_pairs(SeccompFilter& filter) {
  filter.refuse({SCMP_SYS(socketpair)}, EACCES, {differs(0, AF_UNIX)});
  for (const std::uint32_t type : {SOCK_DGRAM, SOCK_RAW}) {
    filter.refuse({SCMP_SYS(socketpair)}, EACCES, {has_bits(1, 0xf, type)});
  }
}

void guard_files(SeccompFilter& filter) {
  filter.refer({SCMP_SYS(chmod), SCMP_SYS(fchmod), SCMP_SYS(fchmodat), SCMP_SYS(utimensat)});
  filter.refuse({SCMP_SYS(chown), SCMP_SYS(lchown), SCMP_SYS(fchown), SCMP_SYS(fchownat),
                 SCMP_SYS(utime), SCMP_SYS(utimes), SCMP_SYS(futimesat)},
                EPERM);
  filter.refuse({SCMP_SYS(getxattr), SCMP_SYS(lgetxattr), SCMP_SYS(fgetxattr)}, ENOTSUP);
  // A watch would report the names of files in any folder.
  filter.refuse({SCMP_SYS(inotify_init), SCMP_SYS(inotify_init1), SCMP_SYS(openat2)}, ENOSYS);
  // Landlock lets any file be opened for neither reading nor writing, which is enough for ioctl.
  filter.refuse({SCMP_SYS(open)}, EACCES, {has_bits(1, O_ACCMODE, O_ACCMODE)});
  filter.refuse({SCMP_SYS(openat)}, EACCES, {has_bits(2, O_ACCMODE, O_ACCMODE)});
  // Only requests of the type that terminals and pipes use remain; others can change an input.
  constexpr std::uint32_t terminal_type = 'T' << 8;
  for (std::uint32_t bit = 1U << 8; bit < 1U << 16; bit <<= 1) {
    filter.refuse({SCMP_SYS(ioctl)}, ENOTTY, {has_bits(1, bit, ~terminal_type & bit)});
  }
}

/// Refers as little as covers the calls that `sem_open` and `shm_open` make.
void redirect_shared_memory(SeccompFilter& filter) {
  for (const std::uint32_t flag : {O_EXCL, O_NOFOLLOW}) {
    filter.refer({SCMP_SYS(openat)}, {has_bits(2, O_ACCMODE | flag, O_RDWR | flag)});
  }
#ifdef SYS_unlink
  filter.refer({SCMP_SYS(link), SCMP_SYS(unlink)});
#else
  filter.refer({SCMP_SYS(linkat), SCMP_SYS(unlinkat)},
               {equals(0, static_cast<std::uint32_t>(AT_FDCWD))});
#endif
}

void guard_communication(SeccompFilter& filter, bool network) {
  if (network) {
    allow_only_families(filter, {AF_INET, AF_INET6});
  } else {
    filter.refuse({SCMP_SYS(socket), SCMP_SYS(connect), SCMP_SYS(bind)}, EACCES);
  }
  allow_only_connected_pairs(filter);
  filter.refuse(
      {SCMP_SYS(shmget), SCMP_SYS(shmat), SCMP_SYS(shmctl), SCMP_SYS(semget), SCMP_SYS(semop),
       SCMP_SYS(semtimedop), SCMP_SYS(semctl), SCMP_SYS(msgget), SCMP_SYS(msgsnd), SCMP_SYS(msgrcv),
       SCMP_SYS(msgctl), SCMP_SYS(mq_open), SCMP_SYS(mq_unlink)},
      ENOSYS);
}

void guard_scheduling(SeccompFilter& filter) {
  filter.refer({SCMP_SYS(prlimit64), SCMP_SYS(sched_setaffinity), SCMP_SYS(sched_setattr),
                SCMP_SYS(sched_setparam), SCMP_SYS(sched_setscheduler)},
               {differs(0, 0)});
  filter.refer({SCMP_SYS(setpriority), SCMP_SYS(ioprio_set)});
}

void guard_signals(SeccompFilter& filter) {
  filter.refer({SCMP_SYS(kill), SCMP_SYS(tkill), SCMP_SYS(tgkill), SCMP_SYS(rt_sigqueueinfo),
                SCMP_SYS(rt_tgsigqueueinfo)});
  // In the launcher's process group, a task could signal that as its own.
  filter.refer({SCMP_SYS(setpgid)}, {differs(1, 0)});
  filter.refuse({SCMP_SYS(pidfd_send_signal)}, ENOSYS);
  for (const std::uint32_t command : {F_SETOWN, F_SETOWN_EX}) {
    filter.refuse({SCMP_SYS(fcntl)}, EPERM, {equals(1, command)});
  }
}

}  // namespace

void filter_calls_in_namespaces(const SandboxOptions& options, bool sockets_scoped) {
  if (options.idle_priority) keep_io_priority_idle();
  SeccompFilter filter = basic_filter();
  filter.refuse({SCMP_SYS(prlimit64)}, EPERM, {equals(0, 1)});
  // Some other families, such as a virtual machine's line to its host, ignore network namespaces.
  if (!options.network) {
    allow_only_families(filter, {AF_UNIX, AF_INET, AF_INET6, AF_NETLINK});
  } else if (sockets_scoped) {
    allow_only_families(filter, {AF_UNIX, AF_INET, AF_INET6});
  } else {
    allow_only_families(filter, {AF_INET, AF_INET6});
    allow_only_connected_pairs(filter);
  }
  filter.install();
}

Descriptor filter_calls_under_landlock(const SandboxOptions& options, bool signals_scoped) {
  if (options.idle_priority) keep_io_priority_idle();
  SeccompFilter filter = basic_filter();
  guard_files(filter);
  redirect_shared_memory(filter);
  guard_communication(filter, options.network);
  guard_scheduling(filter);
  if (!signals_scoped) guard_signals(filter);
  return filter.install();
}

}  // namespace p2hp::worker
