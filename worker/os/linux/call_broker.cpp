#include "worker/os/linux/call_broker.hpp"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <thread>

#include "worker/os/linux/referred_call.hpp"

namespace p2hp::worker {
namespace {

Ruling judge(const ReferredCall& call, const FolderPaths& folders) {
  try {
    if (auto ruling = judge_attribute_call(call, folders)) return std::move(*ruling);
    if (auto ruling = judge_shared_memory_call(call, folders)) return std::move(*ruling);
    if (auto ruling = judge_process_call(call)) return std::move(*ruling);
    return {.error = ENOSYS};
  } catch (const std::system_error& failure) {
    return {.error = failure.code().value()};
  }
}

// An answer is lost if the caller has died meanwhile, and then nobody needs it.
void answer(const Descriptor& listener, std::uint64_t id, Ruling ruling) {
  if (ruling.file) {
    const seccomp_notif_addfd file{.id = id,
                                   .flags = SECCOMP_ADDFD_FLAG_SEND,
                                   .srcfd = static_cast<unsigned>(ruling.file.get()),
                                   .newfd_flags = O_CLOEXEC};
    if (::ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_ADDFD, &file) >= 0) return;
    ruling.error = errno;
  }
  const seccomp_notif_resp response{
      .id = id,
      .error = -ruling.error,
      .flags = ruling.proceed ? unsigned{SECCOMP_USER_NOTIF_FLAG_CONTINUE} : 0};
  ::ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_SEND, &response);
}

void serve(const Descriptor& listener, const FolderPaths& folders) {
  for (;;) {
    seccomp_notif notice{};
    if (::ioctl(listener.get(), SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0) {
      if (errno == ENOENT || errno == EINTR) continue;
      throw os_error("cannot receive a task's call");
    }
    ReferredCall call{.caller = static_cast<pid_t>(notice.pid), .number = notice.data.nr};
    std::ranges::copy(notice.data.args, call.arguments.begin());
    answer(listener, notice.id, judge(call, folders));
  }
}

}  // namespace

std::promise<Descriptor> start_call_broker(const FolderPaths& folders) {
  std::promise<Descriptor> listener;
  std::thread([folders, promised = listener.get_future()]() mutable {
    try {
      serve(promised.get(), folders);
    } catch (const std::exception&) {
      ::kill(::getpid(), SIGTERM);  // the launcher ends, and the worker learns of that
    }
  }).detach();
  return listener;
}

}  // namespace p2hp::worker
