#include "worker/os/linux/folder_removal.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <memory>

namespace p2hp::worker {
namespace {

constexpr std::string_view cannot_remove = "cannot remove a task's files";

struct CloseListing {
  void operator()(DIR* listing) const { ::closedir(listing); }
};

Descriptor open_subfolder(const Descriptor& folder, const char* name) {
  Descriptor subfolder = try_subfolder(folder, name);
  if (!subfolder) throw os_error("cannot open a task's folder");
  return subfolder;
}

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

Descriptor try_subfolder(const Descriptor& folder, const char* name) {
  return Descriptor(::openat(folder.get(), name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

void for_each_entry(const Descriptor& folder, const std::function<void(const char*)>& visit) {
  Descriptor own = open_subfolder(folder, ".");
  const std::unique_ptr<DIR, CloseListing> listing(::fdopendir(own.get()));
  if (!listing) throw os_error("cannot list a folder");
  own.release();
  for (errno = 0; const dirent* entry = ::readdir(listing.get()); errno = 0) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") visit(entry->d_name);
  }
  if (errno != 0) throw os_error("cannot list a folder");
}

std::set<std::string> entry_names(const fs::path& folder) {
  std::set<std::string> names;
  for_each_entry(open_file(folder, O_RDONLY | O_DIRECTORY),
                 [&](const char* name) { names.insert(name); });
  return names;
}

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
