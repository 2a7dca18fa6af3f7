#include "worker/os/linux/task_command.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <map>
#include <sstream>

#include "fdtp/slot/table_calls.hpp"
#include "worker/os/linux/system_files.hpp"
#include "worker/os/software_places.hpp"

namespace p2hp::worker {
namespace {

/// The sandbox's own variables and the task's. Of two with the same name, the later one holds.
std::map<std::string, std::string> variables_for(const std::vector<std::string>& environment,
                                                 const FolderPaths& folders,
                                                 const Software& software) {
  std::map<std::string, std::string> variables = {{"PATH", std::string(system_path)},
                                                  {"HOME", folders.home},
                                                  {"TMPDIR", folders.temporary},
                                                  {"LANG", "C.UTF-8"}};
#ifdef P2HP_SANITIZED  // the search for leaks needs ptrace, which the sandbox refuses
  variables["LSAN_OPTIONS"] = "detect_leaks=0";
#endif
  if (!folders.subtask_files.empty()) variables[subtask_files_variable] = folders.subtask_files;
  if (!folders.table_door.empty()) variables[table::door::variable] = folders.table_door;
  const auto set = [&](const std::string& entry) {
    const std::size_t sign = entry.find('=');
    if (sign != std::string::npos) variables[entry.substr(0, sign)] = entry.substr(sign + 1);
  };
  for (const std::string& entry : software.environment) set(entry);
  for (const std::string& entry : environment) set(relocated(entry, software.folders));
  std::string first_on_path;
  for (const ShownFolder& folder : software.folders) {
    if (folder.on_path) first_on_path.append(folder.place.native()).append("/bin:");
  }
  variables["PATH"].insert(0, first_on_path);
  if (!folders.p2hp_program.empty()) {
    variables["PATH"].append(":").append(folders.p2hp_program.parent_path().native());
  }
  return variables;
}

/// Tells a script without "#!" from a program for another machine, as shells do.
bool looks_like_text(const char* path) noexcept {
  std::array<char, 128> start{};
  const Descriptor file(::open(path, O_RDONLY | O_CLOEXEC));
  const ssize_t size = ::read(file.get(), start.data(), start.size());
  return size >= 0 && std::memchr(start.data(), '\0', size) == nullptr;
}

/// The interpreter and its argument, if `program` is a script of the job's whose first line names
/// software that has moved. The launcher can read more than its tasks, so it reads no other file.
std::vector<std::string> moved_interpreter(const std::string& program, const FolderPaths& folders,
                                           const Software& software) {
  if (std::ranges::none_of(software.folders, has_moved)) return {};
  std::error_code missing;
  const fs::path script = fs::canonical(program, missing);
  if (missing || (!lies_in(script, folders.inputs) && !lies_in(script, folders.task))) return {};
  std::array<char, 256> start{};
  const Descriptor file(::open(script.c_str(), O_RDONLY | O_CLOEXEC));
  if (::read(file.get(), start.data(), start.size() - 1) < 0) return {};
  std::istringstream line(std::string(start.data(), std::strcspn(start.data(), "\n")));
  std::string interpreter;
  if (line.get() != '#' || line.get() != '!' || !(line >> interpreter) ||
      find_mentions(interpreter, software.folders).empty()) {
    return {};
  }
  std::vector words = {relocated(interpreter, software.folders)};
  if (std::string argument; std::getline(line >> std::ws, argument)) {
    words.push_back(argument.substr(0, argument.find_last_not_of(" \t") + 1));
  }
  return words;
}

}  // namespace

TaskCommand::TaskCommand(TaskRequest request, const FolderPaths& folders, const Software& software)
    : request_(std::move(request)) {
  const auto variables = variables_for(request_.environment, folders, software);
  request_.environment.clear();
  for (const auto& [name, value] : variables)
    request_.environment.emplace_back(name).append("=").append(value);

  if (request_.argv.empty()) request_.argv.emplace_back();
  for (std::string& word : request_.argv) word = relocated(word, software.folders);
  const std::string& name = request_.argv.front();
  const bool is_path = name.empty() || name.find('/') != std::string::npos;
  program_ = is_path ? name : find_program(name, variables.at("PATH"));
  if (const auto words = moved_interpreter(program_, folders, software); !words.empty()) {
    request_.argv.front() = std::exchange(program_, words.front());
    request_.argv.insert(request_.argv.begin(), words.begin(), words.end());
  }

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
  // While the worker copied the program, it may have begun to start another slot's launcher, which
  // then has the copy open for writing until it gets the CPU.
  constexpr int most_tries = 400;
  constexpr timespec pause{.tv_nsec = 5'000'000};
  for (int tries = 1; ::execve(program_.c_str(), &argv_[1], environment_.data()) < 0; ++tries) {
    if (errno != ETXTBSY || tries == most_tries) break;
    ::nanosleep(&pause, nullptr);
  }
  const int error = errno;
  if (error != ENOEXEC || !looks_like_text(program_.c_str())) return error;
  argv_[1] = program_.data();
  ::execve(shell_.c_str(), argv_.data(), environment_.data());
  return errno;
}

Failure TaskCommand::explain(int error) const {
  using enum TaskExit::Cause;
  const std::string& name = request_.argv.front();
  if (name.empty()) return {"cannot run an empty command"};
  if (holds_nul_) return {"cannot run a command that holds a NUL byte"};
  const std::string start = "cannot run " + name + ": ";
  if (error == ENOENT && ::faccessat(AT_FDCWD, program_.c_str(), F_OK, AT_EACCESS) == 0) {
    return {start + "its interpreter is missing", no_program};
  }
  // A relative path names a file of the job's, which no other PC has either.
  const bool is_of_pc = program_.empty() || program_.starts_with('/');
  const bool is_lacking = is_of_pc && (error == ENOENT || error == EACCES);
  return {start + std::generic_category().message(error), is_lacking ? no_program : fault};
}

}  // namespace p2hp::worker
