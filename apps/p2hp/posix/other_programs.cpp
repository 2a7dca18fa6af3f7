#include "apps/p2hp/posix/other_programs.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "fdtp/posix/files.hpp"

namespace p2hp::cli {
namespace {

/// Each stream that the map names is replaced by its descriptor.
int run_with(std::vector<std::string> words, const std::map<int, int>& streams) {
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (const auto& [stream, file] : streams)
    ::posix_spawn_file_actions_adddup2(&actions, file, stream);
  pid_t child = 0;
  const int error = ::posix_spawnp(&child, argv[0], &actions, nullptr, argv.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  int status = 0;
  if (error != 0 || TEMP_FAILURE_RETRY(::waitpid(child, &status, 0)) != child) return 127;
  return WIFEXITED(status) ? WEXITSTATUS(status) : 127;
}

}  // namespace

int run_program(std::vector<std::string> words, bool quietly) {
  if (!quietly) return run_with(std::move(words), {});
  return run_with(std::move(words), {{STDERR_FILENO, open_file("/dev/null", O_WRONLY).get()}});
}

ProgramOutput capture_program(std::vector<std::string> words) {
  const Descriptor nothing = open_file("/dev/null", O_RDONLY);
  const Descriptor out(checked(::memfd_create("out", MFD_CLOEXEC), "cannot make a buffer"));
  const Descriptor err(checked(::memfd_create("err", MFD_CLOEXEC), "cannot make a buffer"));
  const auto content = [](const Descriptor& file) {
    return read_file("/proc/self/fd/" + std::to_string(file.get()));
  };
  const int status = run_with(
      std::move(words),
      {{STDIN_FILENO, nothing.get()}, {STDOUT_FILENO, out.get()}, {STDERR_FILENO, err.get()}});
  return {status, content(out), content(err)};
}

}  // namespace p2hp::cli
