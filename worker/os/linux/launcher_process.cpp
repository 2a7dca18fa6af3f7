#include "worker/os/linux/launcher_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

namespace p2hp::worker {
namespace {

void check_spawn_call(int error) {
  if (error == 0) return;
  errno = error;
  throw os_error("cannot start the launcher");
}

/// Leaves the worker's terminal and signal dispositions behind, and blocks every signal.
struct SpawnAttributes {
  SpawnAttributes() {
    ::posix_spawnattr_init(&value);
    sigset_t all;
    std::memset(&all, 0xff, sizeof all);  // sigfillset omits two, which would end up ignored
    ::posix_spawnattr_setsigdefault(&value, &all);
    ::sigfillset(&all);
    ::posix_spawnattr_setsigmask(&value, &all);
    ::posix_spawnattr_setflags(&value,
                               POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);
  }
  ~SpawnAttributes() { ::posix_spawnattr_destroy(&value); }

  posix_spawnattr_t value;
};

struct SpawnActions {
  SpawnActions() { ::posix_spawn_file_actions_init(&value); }
  ~SpawnActions() { ::posix_spawn_file_actions_destroy(&value); }

  posix_spawn_file_actions_t value;
};

pid_t spawn_launcher(const Descriptor& socket) {
  constexpr int channel = LauncherChannel::launcher_descriptor;
  const SpawnAttributes attributes;
  SpawnActions actions;
  check_spawn_call(::posix_spawn_file_actions_adddup2(&actions.value, socket.get(), channel));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    const int mode = stream == STDIN_FILENO ? O_RDONLY : O_WRONLY;
    check_spawn_call(
        ::posix_spawn_file_actions_addopen(&actions.value, stream, "/dev/null", mode, 0));
  }
  check_spawn_call(::posix_spawn_file_actions_addclosefrom_np(&actions.value, channel + 1));

  // This link leads to the running executable even after its file was replaced. The environment
  // goes along for the dynamic loader's sake; tasks get none of it.
  std::string name = launcher_name;
  const std::array<char*, 2> argv = {name.data(), nullptr};
  pid_t id = 0;
  check_spawn_call(::posix_spawn(&id, "/proc/self/exe", &actions.value, &attributes.value,
                                 argv.data(), environ));
  return id;
}

}  // namespace

LauncherProcess::LauncherProcess() {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()),
          "cannot create the launcher's socket");
  channel_ = LauncherChannel(Descriptor(ends[0]));
  id_ = spawn_launcher(Descriptor(ends[1]));
}

LauncherProcess::~LauncherProcess() {
  channel_.hang_up();
  TEMP_FAILURE_RETRY(::waitpid(id_, nullptr, 0));
}

}  // namespace p2hp::worker
