#include "worker/os/linux/task_command.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "worker/os/linux/system_files.hpp"

namespace p2hp::worker {
namespace {

void add_unless_set(std::vector<std::string>& environment, std::string_view prefix,
                    std::string_view value) {
  const auto sets_it = [&](const std::string& entry) { return entry.starts_with(prefix); };
  if (std::ranges::none_of(environment, sets_it)) environment.emplace_back(prefix).append(value);
}

std::string search_path() {
  std::string path;
  for (const char* folder : program_folders) path.append(path.empty() ? "" : ":").append(folder);
  return path;
}

/// Tells a script without "#!" from a program for another machine, as shells do.
bool looks_like_text(const char* path) noexcept {
  std::array<char, 128> start{};
  const Descriptor file(::open(path, O_RDONLY | O_CLOEXEC));
  const ssize_t size = ::read(file.get(), start.data(), start.size());
  return size >= 0 && std::memchr(start.data(), '\0', size) == nullptr;
}

}  // namespace

TaskCommand::TaskCommand(TaskRequest request, const FolderPaths& folders)
    : request_(std::move(request)) {
  if (request_.argv.empty()) request_.argv.emplace_back();
  const std::string& name = request_.argv.front();
  program_ = name.empty() || name.find('/') != std::string::npos ? name : find_program(name);

  add_unless_set(request_.environment, "PATH=", search_path());
  add_unless_set(request_.environment, "HOME=", folders.task.native());
  add_unless_set(request_.environment, "TMPDIR=", folders.temporary.native());
  add_unless_set(request_.environment, "LANG=", "C.UTF-8");

  const auto point_to = [&](std::vector<std::string>& words, std::vector<char*>& pointers) {
    for (std::string& word : words) {
      holds_nul_ = holds_nul_ || word.find('\0') != std::string::npos;
      pointers.push_back(word.data());
    }
    pointers.push_back(nullptr);
  };
  argv_.push_back(shell_.data());
  point_to(request_.argv, argv_);
  point_to(request_.environment, environment_);
}

int TaskCommand::execute() noexcept {
  if (holds_nul_) return EINVAL;
  ::execve(program_.c_str(), &argv_[1], environment_.data());
  const int error = errno;
  if (error != ENOEXEC || !looks_like_text(program_.c_str())) return error;
  argv_[1] = program_.data();
  ::execve(shell_.c_str(), argv_.data(), environment_.data());
  return errno;
}

std::string TaskCommand::explain(int error) const {
  const std::string& name = request_.argv.front();
  if (name.empty()) return "cannot run an empty command";
  if (holds_nul_) return "cannot run a command that holds a NUL byte";
  const bool exists = ::access(program_.c_str(), F_OK) == 0;
  if (error == ENOENT && exists) return "cannot run " + name + ": its interpreter is missing";
  return "cannot run " + name + ": " + std::generic_category().message(error);
}

}  // namespace p2hp::worker
