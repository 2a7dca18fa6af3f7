#include <fcntl.h>
#include <seccomp.h>
#include <sys/stat.h>

#include "worker/os/linux/process_table.hpp"
#include "worker/os/linux/referred_call.hpp"
#include "worker/os/software_places.hpp"

namespace p2hp::worker {
namespace {

std::string link_to(const Descriptor& file) {
  return "/proc/self/fd/" + std::to_string(file.get());
}

Descriptor open_descriptor(const ReferredCall& call, int descriptor) {
  const std::string name = descriptor == AT_FDCWD ? "cwd" : "fd/" + std::to_string(descriptor);
  return Descriptor(relayed(::open((folder_of(call.caller) + name).c_str(), O_PATH | O_CLOEXEC)));
}

/// Finds a file as the caller would.
Descriptor open_path(const ReferredCall& call, int folder, std::size_t argument, int flags = 0) {
  std::optional<std::string> path = call.path(argument);
  if (!path) throw std::system_error(EFAULT, std::generic_category());
  if (path->empty() && (flags & AT_EMPTY_PATH) != 0) return open_descriptor(call, folder);
  constexpr std::string_view self = "/proc/self/";
  if (path->starts_with(self)) path->replace(0, self.size(), folder_of(call.caller));
  const Descriptor start = open_descriptor(call, path->starts_with('/') ? AT_FDCWD : folder);
  const int links = (flags & AT_SYMLINK_NOFOLLOW) != 0 ? O_NOFOLLOW : 0;
  return Descriptor(relayed(::openat(start.get(), path->c_str(), O_PATH | O_CLOEXEC | links)));
}

/// Landlock lets no file be linked or moved into these folders, so all in them is the task's.
bool belongs_to_task(const Descriptor& file, const FolderPaths& folders) {
  const fs::path place = fs::read_symlink(link_to(file));
  return lies_in(place, folders.task) || lies_in(place, folders.temporary) ||
         lies_in(place, folders.home) || lies_in(place, folders.shared_memory);
}

Ruling change_mode(const Descriptor& file, int mode, const FolderPaths& folders) {
  if (!belongs_to_task(file, folders)) return {.error = EPERM};
  relayed(::chmod(link_to(file).c_str(), mode));
  return {};
}

Ruling change_times(const ReferredCall& call, const FolderPaths& folders) {
  const Descriptor file = call.arguments[1] == 0
                              ? open_descriptor(call, call.integer(0))
                              : open_path(call, call.integer(0), 1, call.integer(3));
  if (!belongs_to_task(file, folders)) return {.error = EPERM};
  std::array<timespec, 2> times = {{{0, UTIME_NOW}, {0, UTIME_NOW}}};
  if (call.arguments[2] != 0 && call.copy(2, times.data(), sizeof times) != sizeof times) {
    return {.error = EFAULT};
  }
  relayed(::utimensat(file.get(), "", times.data(), AT_EMPTY_PATH));
  return {};
}

}  // namespace

std::optional<Ruling> judge_attribute_call(const ReferredCall& call, const FolderPaths& folders) {
  switch (call.number) {
    case SCMP_SYS(chmod):
      return change_mode(open_path(call, AT_FDCWD, 0), call.integer(1), folders);
    case SCMP_SYS(fchmod):
      return change_mode(open_descriptor(call, call.integer(0)), call.integer(1), folders);
    case SCMP_SYS(fchmodat):
      return change_mode(open_path(call, call.integer(0), 1), call.integer(2), folders);
    case SCMP_SYS(utimensat):
      return change_times(call, folders);
    default:
      return std::nullopt;
  }
}

}  // namespace p2hp::worker
