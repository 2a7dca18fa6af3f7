#include "worker/os/linux/idle_priority.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "worker/os/priority.hpp"

namespace p2hp::worker {

bool give_thread_idle_priority() noexcept {
  constexpr int nicest = 19;
  const sched_param none{};
  return ::syscall(SYS_ioprio_set, io_priority_of_process, 0, idle_io_priority) == 0 &&
         ::setpriority(PRIO_PROCESS, 0, nicest) == 0 &&
         ::sched_setscheduler(0, SCHED_IDLE, &none) == 0;
}

bool lower_session(const Descriptor& processes, pid_t process) {
  const std::string path = std::to_string(process) + "/autogroup";
  const Descriptor file(::openat(processes.get(), path.c_str(), O_RDWR | O_CLOEXEC));
  std::array<char, 64> line{};
  if (::read(file.get(), line.data(), line.size() - 1) <= 0) return true;
  if (std::string_view(line.data()).ends_with(" 19\n")) return true;
  return ::write(file.get(), "19", 2) >= 0 || errno != EAGAIN;
}

}  // namespace p2hp::worker
