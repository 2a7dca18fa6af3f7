#include "worker/os/linux/folder_listing.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <cerrno>
#include <memory>

namespace p2hp::worker {
namespace {

struct CloseListing {
  void operator()(DIR* listing) const { ::closedir(listing); }
};

}  // namespace

Descriptor try_subfolder(const Descriptor& folder, const char* name) {
  return Descriptor(::openat(folder.get(), name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

Descriptor open_subfolder(const Descriptor& folder, const char* name) {
  Descriptor subfolder = try_subfolder(folder, name);
  if (!subfolder) throw os_error("cannot open a task's folder");
  return subfolder;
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

}  // namespace p2hp::worker
