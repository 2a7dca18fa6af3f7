#include "worker/os/linux/task_processes.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <set>
#include <sstream>

#include "fdtp/posix/descriptor.hpp"
#include "fdtp/values/limits.hpp"
#include "worker/os/linux/process_table.hpp"

namespace p2hp::worker {
namespace {

using limits::kibibyte;

/// The kernel does not tell how full another process's pipe or socket is. A full pipe holds this.
constexpr std::uint64_t bytes_per_buffer = 64 * kibibyte;

/// Once its first thread has ended, a process shows its memory and files only through another.
std::string living_folder_of(pid_t process) {
  std::string folder = folder_of(process);
  struct stat link{};
  if (::stat((folder + "cwd").c_str(), &link) == 0) return folder;
  const std::vector<pid_t> threads = numbers_in(folder + "task");
  return threads.empty() ? folder : folder_of(threads.back());
}

Footprint footprint_of(std::span<const pid_t> processes, bool exactly) {
  Footprint sum;
  for (const pid_t process : processes) {
    const std::string folder = living_folder_of(process);
    const std::string status = read_table(folder + "status");
    sum.threads += sum_of(status, {"\nThreads:"});
    sum.private_bytes += sum_of(status, {"\nVmPTE:"}) * kibibyte;
    const std::string shares = exactly ? read_table(folder + "smaps_rollup") : "";
    if (shares.empty()) {  // also of a process that has closed itself to inspection
      sum.private_bytes += sum_of(status, {"\nRssAnon:", "\nVmSwap:"}) * kibibyte;
      sum.shared_bytes += sum_of(status, {"\nRssShmem:"}) * kibibyte;
    } else {
      sum.private_bytes += sum_of(shares, {"\nPss_Anon:", "\nSwapPss:"}) * kibibyte;
      sum.shared_bytes += sum_of(shares, {"\nPss_Shmem:"}) * kibibyte;
    }
  }
  return sum;
}

dev_t device_of_memory_files() {
  static const dev_t device = [] {
    constexpr std::string_view failure = "cannot create a file in memory";
    const Descriptor file(checked(::memfd_create("sample", MFD_CLOEXEC), failure));
    struct stat status{};
    checked(::fstat(file.get(), &status), failure);
    return status.st_dev;
  }();
  return device;
}

/// Calls `visit` with the link of each descriptor, and the status of what it leads to.
template <typename Visit>
void for_each_descriptor(std::span<const pid_t> processes, Visit visit) {
  for (const pid_t process : processes) {
    const std::string folder = living_folder_of(process) + "fd/";
    for (const int descriptor : numbers_in(folder)) {
      const std::string link = folder + std::to_string(descriptor);
      struct stat file{};
      if (::stat(link.c_str(), &file) == 0) visit(link, file);
    }
  }
}

}  // namespace

Footprint footprint_at_most(std::span<const pid_t> processes) {
  return footprint_of(processes, false);
}

Footprint footprint_exactly(std::span<const pid_t> processes) {
  return footprint_of(processes, true);
}

OpenFiles open_files_of(std::span<const pid_t> processes) {
  std::set<std::pair<dev_t, ino_t>> counted;
  OpenFiles sum;
  for_each_descriptor(processes, [&](const std::string&, const struct stat& file) {
    const bool is_buffer = S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode);
    const bool is_nameless = S_ISREG(file.st_mode) && file.st_nlink == 0;
    if ((!is_buffer && !is_nameless) || !counted.emplace(file.st_dev, file.st_ino).second) return;
    if (is_buffer) {
      sum.buffer_bytes += bytes_per_buffer;
    } else if (file.st_dev == device_of_memory_files()) {
      sum.shared_bytes += file.st_blocks * S_BLKSIZE;
    } else {
      sum.disk_bytes += file.st_blocks * S_BLKSIZE;
    }
  });
  return sum;
}

std::vector<std::uint64_t> files_open_for_writing(std::span<const pid_t> processes) {
  std::set<std::uint64_t> inodes;
  for_each_descriptor(processes, [&](const std::string& link, const struct stat& file) {
    struct stat access{};
    if (S_ISREG(file.st_mode) && ::lstat(link.c_str(), &access) == 0 &&
        (access.st_mode & S_IWUSR) != 0) {
      inodes.insert(file.st_ino);
    }
  });
  return {inodes.begin(), inodes.end()};
}

std::vector<std::uint64_t> files_mapped_for_writing(std::span<const pid_t> processes) {
  std::set<std::uint64_t> inodes;
  for (const pid_t process : processes) {
    std::istringstream mappings(read_table(living_folder_of(process) + "maps"));
    std::string rights;
    std::string unused;
    for (std::uint64_t inode = 0; mappings >> unused >> rights >> unused >> unused >> inode;) {
      if (rights.starts_with("rw") && rights.ends_with('s')) inodes.insert(inode);
      std::getline(mappings, unused);
    }
  }
  return {inodes.begin(), inodes.end()};
}

std::uint64_t kills_for_memory() {
  return sum_of(read_table("/proc/vmstat"), {"\noom_kill "});
}

}  // namespace p2hp::worker
