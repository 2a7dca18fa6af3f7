#include <fcntl.h>
#include <seccomp.h>
#include <sys/stat.h>
#include <unistd.h>

#include "worker/os/linux/referred_call.hpp"

// A call that names no file in /dev/shm proceeds, and Landlock checks it like any other.

namespace p2hp::worker {
namespace {

/// The sandbox's stand-in for the file in /dev/shm that an argument names, if it names one.
std::optional<fs::path> stand_in(const ReferredCall& call, std::size_t argument,
                                 const FolderPaths& folders) {
  constexpr std::string_view prefix = "/dev/shm/";
  const std::optional<std::string> path = call.path(argument);
  if (!path || !path->starts_with(prefix)) return std::nullopt;
  const std::string name = path->substr(prefix.size());
  if (name.empty() || name == "." || name == ".." || name.find('/') != std::string::npos) {
    return std::nullopt;
  }
  return folders.shared_memory / name;
}

Ruling open_stand_in(const ReferredCall& call, const FolderPaths& folders) {
  const std::optional<fs::path> file = stand_in(call, 1, folders);
  if (!file) return {.proceed = true};
  const int flags = (call.integer(2) & (O_CREAT | O_EXCL | O_TRUNC)) | O_RDWR | O_NOFOLLOW;
  return {.file = Descriptor(relayed(::open(file->c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR)))};
}

Ruling link_stand_in(const ReferredCall& call, std::size_t from, std::size_t to,
                     const FolderPaths& folders) {
  const std::optional<fs::path> file = stand_in(call, from, folders);
  const std::optional<fs::path> link = stand_in(call, to, folders);
  if (!file || !link) return {.proceed = true};
  relayed(::link(file->c_str(), link->c_str()));
  return {};
}

Ruling unlink_stand_in(const ReferredCall& call, std::size_t argument, const FolderPaths& folders) {
  const std::optional<fs::path> file = stand_in(call, argument, folders);
  if (!file) return {.proceed = true};
  relayed(::unlink(file->c_str()));
  return {};
}

}  // namespace

std::optional<Ruling> judge_shared_memory_call(const ReferredCall& call,
                                               const FolderPaths& folders) {
  switch (call.number) {
    case SCMP_SYS(openat):
      return open_stand_in(call, folders);
    case SCMP_SYS(link):
      return link_stand_in(call, 0, 1, folders);
    case SCMP_SYS(linkat):
      return link_stand_in(call, 1, 3, folders);
    case SCMP_SYS(unlink):
      return unlink_stand_in(call, 0, folders);
    case SCMP_SYS(unlinkat):
      return unlink_stand_in(call, 1, folders);
    default:
      return std::nullopt;
  }
}

}  // namespace p2hp::worker
