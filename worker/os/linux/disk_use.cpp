#include "worker/os/linux/disk_use.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <vector>

#include "worker/os/linux/folder_listing.hpp"

namespace p2hp::worker {
namespace {

/// An empty file takes an inode, and a disk can run out of those.
constexpr std::uint64_t least_bytes_per_file = 256;
constexpr std::size_t most_open_folders = 256;
constexpr std::uint64_t larger_than_any_disk = std::uint64_t{1} << 60;

/// A folder that its owner may list and enter for as long as this lives.
class OpenedFolder {
 public:
  OpenedFolder(const Descriptor& parent, const std::string& name)
      : folder_(name.empty() ? ::fcntl(parent.get(), F_DUPFD_CLOEXEC, 0)
                             : ::openat(parent.get(), name.c_str(),
                                        O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) {
    constexpr mode_t needed = S_IRUSR | S_IXUSR;
    struct stat status{};
    if (::fstat(folder_.get(), &status) != 0 || (status.st_mode & needed) == needed) return;
    closed_mode_ = status.st_mode & ALLPERMS;
    change_mode(closed_mode_ | needed);
  }
  OpenedFolder(OpenedFolder&&) = default;
  ~OpenedFolder() {
    if (folder_ && closed_mode_ != ALLPERMS) change_mode(closed_mode_);
  }

  const Descriptor& descriptor() const { return folder_; }

 private:
  void change_mode(mode_t mode) const {
    ::chmod(("/proc/self/fd/" + std::to_string(folder_.get())).c_str(), mode);
  }

  Descriptor folder_;
  mode_t closed_mode_ = ALLPERMS;
};

struct Level {
  OpenedFolder folder;
  std::vector<std::string> subfolders;  ///< Still to be visited.
};

/// Measures the entries themselves, and notes the folders among them.
std::uint64_t list(Level& level) {
  const Descriptor& folder = level.folder.descriptor();
  std::uint64_t bytes = 0;
  try {
    for_each_entry(folder, [&](const char* name) {
      struct statx status{};
      if (::statx(folder.get(), name, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &status) != 0) return;
      if ((status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0) return;
      const bool is_folder = S_ISDIR(status.stx_mode);
      const unsigned names = is_folder ? 1 : std::max(status.stx_nlink, 1U);
      bytes += std::max<std::uint64_t>(status.stx_blocks * S_BLKSIZE, least_bytes_per_file) / names;
      if (is_folder) level.subfolders.emplace_back(name);
    });
  } catch (const Error&) {
    return bytes;  // a running task may remove a folder at any moment
  }
  return bytes;
}

}  // namespace

std::uint64_t disk_bytes_in(const Descriptor& folder) {
  std::vector<Level> levels;
  levels.push_back({OpenedFolder(folder, ""), {}});
  std::uint64_t bytes = list(levels.back());
  while (!levels.empty() && !levels.back().subfolders.empty()) {
    if (levels.size() > most_open_folders) return larger_than_any_disk;
    Level& outer = levels.back();
    Level inner{OpenedFolder(outer.folder.descriptor(), outer.subfolders.back()), {}};
    outer.subfolders.pop_back();
    if (outer.subfolders.empty()) levels.pop_back();  // so that mere depth costs no descriptors
    bytes += list(inner);
    if (!inner.subfolders.empty()) levels.push_back(std::move(inner));
  }
  return bytes;
}

}  // namespace p2hp::worker
