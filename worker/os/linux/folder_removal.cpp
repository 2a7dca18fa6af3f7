#include "worker/os/linux/folder_removal.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>

#include "worker/os/linux/folder_listing.hpp"

namespace p2hp::worker {
namespace {

constexpr std::string_view cannot_remove = "cannot remove a task's files";

/// Removes a file or an empty folder. A folder with content stays, and is opened to its owner.
bool try_to_remove(const Descriptor& folder, const char* name) {
  if (::unlinkat(folder.get(), name, 0) == 0 || errno == ENOENT) return true;
  if (errno == EISDIR && ::unlinkat(folder.get(), name, AT_REMOVEDIR) == 0) return true;
  if (errno != ENOTEMPTY && errno != EEXIST) throw os_error(std::string(cannot_remove));
  checked(::fchmodat(folder.get(), name, S_IRWXU, AT_SYMLINK_NOFOLLOW), cannot_remove);
  return false;
}

/// Moves a subfolder to `top`, under the next number that is free there.
void hoist(const Descriptor& folder, const char* name, const Descriptor& top,
           std::uint64_t& number) {
  while (::renameat(folder.get(), name, top.get(), std::to_string(++number).c_str()) != 0) {
    if (errno != ENOTEMPTY && errno != EEXIST && errno != ENOTDIR && errno != EBUSY) {
      throw os_error(std::string(cannot_remove));
    }
  }
}

}  // namespace

// Instead of descending, this moves what lies deeper up to the top, until nothing is left.
void empty_folder(const Descriptor& folder, const std::set<std::string>& kept) {
  std::uint64_t number = 0;
  for (bool again = true; std::exchange(again, false);) {
    for_each_entry(folder, [&](const char* name) {
      if (kept.contains(name) || try_to_remove(folder, name)) return;
      again = true;
      const Descriptor subfolder = open_subfolder(folder, name);
      for_each_entry(subfolder, [&](const char* inner) {
        if (!try_to_remove(subfolder, inner)) hoist(subfolder, inner, folder, number);
      });
    });
  }
}

void remove_entry(const fs::path& path) {
  const Descriptor parent = open_file(path.parent_path(), O_PATH | O_DIRECTORY);
  const fs::path name = path.filename();
  if (try_to_remove(parent, name.c_str())) return;
  empty_folder(open_subfolder(parent, name.c_str()));
  checked(::rmdir(path.c_str()), cannot_remove);
}

}  // namespace p2hp::worker
