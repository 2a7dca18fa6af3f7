#include "worker/os/linux/launcher_process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <mutex>
#include <thread>

#include "fdtp/values/time.hpp"
#include "worker/os/linux/idle_priority.hpp"
#include "worker/os/linux/pipe.hpp"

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

pid_t spawn(std::string name, const Descriptor& socket) {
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
  const std::array<char*, 2> argv = {name.data(), nullptr};
  pid_t id = 0;
  check_spawn_call(::posix_spawn(&id, "/proc/self/exe", &actions.value, &attributes.value,
                                 argv.data(), environ));
  return id;
}

/// Returns the other end.
Descriptor connect(LauncherChannel& channel) {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()),
          "cannot create the launcher's socket");
  channel = LauncherChannel(Descriptor(ends[0]));
  return Descriptor(ends[1]);
}

/// Starts the nursery at the first call, and again if it has been killed.
void start_in_nursery(const Descriptor& socket, const Descriptor& lifeline) {
  static std::mutex mutex;
  static LauncherChannel channel{Descriptor()};
  static pid_t nursery = 0;
  const std::scoped_lock lock(mutex);
  if (nursery == 0 || ::waitpid(nursery, nullptr, WNOHANG) != 0) {
    nursery = spawn(nursery_name, connect(channel));
  }
  channel.send_descriptors(std::array{socket.get(), lifeline.get()});
}

void reap_children(int /*signal*/) {
  const int saved = errno;
  while (::waitpid(-1, nullptr, WNOHANG) > 0) continue;
  errno = saved;
}

}  // namespace

LauncherProcess::LauncherProcess(bool idle_priority) {
  const Descriptor socket = connect(channel_);
  if (!idle_priority) {
    id_ = spawn(launcher_name, socket);
    return;
  }
  Pipe lifeline;
  start_in_nursery(socket, lifeline.writer);
  lifeline_ = std::move(lifeline.reader);
}

LauncherProcess::~LauncherProcess() {
  channel_.hang_up();
  char none = 0;
  TEMP_FAILURE_RETRY(lifeline_ ? ::read(lifeline_.get(), &none, 1) : ::waitpid(id_, nullptr, 0));
}

void run_nursery(LauncherChannel& channel) {
  ::prctl(PR_SET_NAME, nursery_name, 0, 0, 0);
  while (!lower_session(open_file("/proc", O_PATH), ::getpid())) std::this_thread::sleep_for(100ms);
  // Ignoring the signal would reap them too, but lose the account of their CPU time.
  std::signal(SIGCHLD, reap_children);
  sigset_t child_ended;
  ::sigemptyset(&child_ended);
  ::sigaddset(&child_ended, SIGCHLD);
  for (;;) {
    ::sigprocmask(SIG_UNBLOCK, &child_ended, nullptr);
    std::vector<Descriptor> received = channel.receive_descriptors();
    ::sigprocmask(SIG_BLOCK, &child_ended, nullptr);
    if (::fork() != 0) continue;  // the worker learns of a failure as the socket closes
    std::signal(SIGCHLD, SIG_DFL);
    checked(::dup2(received.at(0).get(), channel.descriptor()),
            "cannot take the launcher's socket");
    checked(::setpgid(0, 0), "cannot start a process group");
    received.at(1).release();  // the lifeline closes when the launcher's last process ends
    return;
  }
}

}  // namespace p2hp::worker
