#include "worker/os/linux/seccomp_filter.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <vector>

namespace p2hp::worker {
namespace {

/// The last system call of Linux 6.1, on every architecture. Later ones include new ways to change
/// a file's mode and attributes; look through them before raising this.
constexpr std::uint32_t newest_known_call = 450;

void check_seccomp(int result) {
  if (result >= 0) return;
  errno = -result;
  throw os_error("cannot build the system call filter");
}

std::vector<sock_filter> compile(scmp_filter_ctx rules) {
  // libseccomp has no rule for a range of calls.
  std::vector<sock_filter> program = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, newest_known_call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS)};

  constexpr std::string_view failure = "cannot compile the system call filter";
  const Descriptor file(checked(::memfd_create("filter", MFD_CLOEXEC), failure));
  check_seccomp(::seccomp_export_bpf(rules, file.get()));
  const std::size_t size = checked(::lseek(file.get(), 0, SEEK_CUR), failure);
  const std::size_t start = program.size();
  program.resize(start + size / sizeof(sock_filter));
  checked(::pread(file.get(), program.data() + start, size, 0), failure);
  return program;
}

}  // namespace

scmp_arg_cmp has_bits(unsigned argument, std::uint32_t mask, std::uint32_t value) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}

SeccompFilter::SeccompFilter() : rules_(::seccomp_init(SCMP_ACT_ALLOW), &::seccomp_release) {
  if (!rules_) check_seccomp(-ENOMEM);
  check_seccomp(::seccomp_attr_set(rules_.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS));
}

void SeccompFilter::refuse(Calls calls, int error, Conditions conditions) {
  add(SCMP_ACT_ERRNO(error), calls, conditions);
}

void SeccompFilter::refer(Calls calls, Conditions conditions) {
  add(SCMP_ACT_NOTIFY, calls, conditions);
  refers_ = true;
}

void SeccompFilter::add(std::uint32_t action, Calls calls, Conditions conditions) {
  for (const int call : calls) {
    check_seccomp(::seccomp_rule_add_array(rules_.get(), action, call, conditions.size(),
                                           conditions.begin()));
  }
}

Descriptor SeccompFilter::install() const {
  std::vector<sock_filter> program = compile(rules_.get());
  const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
  // Without this flag, kernels before 5.16 slow all filtered code down against speculation.
  unsigned long flags = SECCOMP_FILTER_FLAG_SPEC_ALLOW;
  if (refers_) flags |= SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
  const long listener = checked(::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter),
                                "cannot install the system call filter");
  return refers_ ? Descriptor(static_cast<int>(listener)) : Descriptor();
}

}  // namespace p2hp::worker
