#include "apps/p2hp/node/daemon.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace p2hp::cli {
namespace {

/// Otherwise the home's lock could get such a number, and be lost on leaving the terminal.
void fill_closed_standard_descriptors() {
  Descriptor nothing = open_file("/dev/null", O_RDWR);
  while (nothing.get() <= STDERR_FILENO) {
    nothing.release();
    nothing = open_file("/dev/null", O_RDWR);
  }
}

/// A main task that starts a private pool may have blocked the signals that stop it.
void unblock_signals() {
  sigset_t none;
  ::sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

}  // namespace

std::optional<int> Daemon::fork() {
  ::closefrom(3);  // whoever started us may be waiting for one of these to close
  fill_closed_standard_descriptors();
  unblock_signals();
  std::signal(SIGCHLD, SIG_DFL);
  std::array<int, 2> ends{};
  checked(::pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
  const Descriptor child_says(ends[0]);
  parent_ = Descriptor(ends[1]);
  const pid_t child = checked(::fork(), "cannot start a background process");
  if (child == 0) {
    ::setsid();
    return std::nullopt;
  }
  parent_.close();
  std::array<char, 1> ready{};
  if (read_some(child_says.get(), ready) == 1) return 0;
  int status = 0;
  checked(::waitpid(child, &status, 0), "cannot wait for the background process");
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  throw Error(ErrorCode::failed,
              "the node was killed by signal " + std::to_string(WTERMSIG(status)));
}

void Daemon::announce_ready(const fs::path& stray_output) {
  const Descriptor nothing = open_file("/dev/null", O_RDWR);
  const Descriptor output = open_file(stray_output, O_WRONLY | O_CREAT | O_APPEND);
  ::dup2(nothing.get(), STDIN_FILENO);
  ::dup2(nothing.get(), STDOUT_FILENO);
  ::dup2(output.get(), STDERR_FILENO);
  checked(::chdir("/"), "cannot leave the working folder");
  // If the parent has been interrupted there is nobody to tell, and the node goes on.
  [[maybe_unused]] const ssize_t written = ::write(parent_.get(), "+", 1);
  parent_.close();
}

}  // namespace p2hp::cli
