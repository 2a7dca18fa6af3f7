#include "worker/os/linux/task_processes.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <set>
#include <sstream>
#include <thread>

#include "fdtp/posix/files.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/time.hpp"
#include "worker/os/linux/folder_removal.hpp"

namespace p2hp::worker {
namespace {

constexpr Duration stopping_limit = 2s;

std::string folder_of(pid_t process) {
  return "/proc/" + std::to_string(process) + "/";
}

/// Empty if its process has gone.
std::string read_table(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string table;
  std::array<char, 4096> buffer;
  for (ssize_t size = 0; file && (size = ::read(file.get(), buffer.data(), buffer.size())) > 0;) {
    table.append(buffer.data(), size);
  }
  return table;
}

/// None if its process has gone.
std::vector<std::string> paths_in(const std::string& folder) {
  std::vector<std::string> paths;
  try {
    for_each_entry(open_file(folder, O_RDONLY | O_DIRECTORY),
                   [&](const char* name) { paths.push_back(folder + "/" + name); });
  } catch (const Error&) {
    return {};
  }
  return paths;
}

/// The sum of the numbers that follow the keys.
std::uint64_t sum_of(const std::string& table, std::initializer_list<std::string_view> keys) {
  std::uint64_t sum = 0;
  for (const std::string_view key : keys) {
    const std::size_t at = table.find(key);
    if (at != std::string::npos) sum += std::strtoull(&table[at + key.size()], nullptr, 10);
  }
  return sum;
}

bool stands_still(pid_t process) {
  for (const std::string& thread : paths_in(folder_of(process) + "task")) {
    const std::string status = read_table(thread + "/stat");
    const std::size_t name_end = status.rfind(") ");
    if (name_end == std::string::npos) continue;
    if (std::string_view("TZX").find(status[name_end + 2]) == std::string_view::npos) return false;
  }
  return true;
}

}  // namespace

std::vector<pid_t> task_processes() {
  std::vector<pid_t> found = {::getpid()};
  std::set<pid_t> known;  // an orphan can be met twice on its way to the launcher
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const std::string& thread : paths_in(folder_of(found[next]) + "task")) {
      std::istringstream children(read_table(thread + "/children"));
      for (pid_t child = 0; children >> child && child > 0;) {
        if (known.insert(child).second) found.push_back(child);
      }
    }
  }
  found.erase(found.begin());
  return found;
}

std::uint64_t memory_at_most(std::span<const pid_t> processes) {
  std::uint64_t kibibytes = 0;
  for (const pid_t process : processes) {
    kibibytes += sum_of(read_table(folder_of(process) + "status"),
                        {"\nRssAnon:", "\nRssShmem:", "\nVmSwap:"});
  }
  return kibibytes * limits::kibibyte;
}

std::uint64_t memory_exactly(std::span<const pid_t> processes) {
  std::uint64_t bytes = 0;
  for (const pid_t& process : processes) {
    const std::string table = read_table(folder_of(process) + "smaps_rollup");
    bytes += table.empty()  // also of a process that has closed itself to inspection
                 ? memory_at_most({&process, 1})
                 : sum_of(table, {"\nPss_Anon:", "\nPss_Shmem:", "\nSwapPss:"}) * limits::kibibyte;
  }
  return bytes;
}

std::uint64_t nameless_file_bytes(std::span<const pid_t> processes) {
  std::set<std::pair<dev_t, ino_t>> counted;
  std::uint64_t bytes = 0;
  for (const pid_t process : processes) {
    for (const std::string& descriptor : paths_in(folder_of(process) + "fd")) {
      struct stat file{};
      if (::stat(descriptor.c_str(), &file) == 0 && S_ISREG(file.st_mode) && file.st_nlink == 0 &&
          counted.emplace(file.st_dev, file.st_ino).second) {
        bytes += file.st_blocks * S_BLKSIZE;
      }
    }
  }
  return bytes;
}

std::vector<std::uint64_t> files_being_written(std::span<const pid_t> processes) {
  std::set<std::uint64_t> inodes;
  for (const pid_t process : processes) {
    for (const std::string& descriptor : paths_in(folder_of(process) + "fd")) {
      struct stat link{};
      struct stat file{};
      if (::lstat(descriptor.c_str(), &link) == 0 && (link.st_mode & S_IWUSR) != 0 &&
          ::stat(descriptor.c_str(), &file) == 0 && S_ISREG(file.st_mode)) {
        inodes.insert(file.st_ino);
      }
    }
    std::istringstream mappings(read_table(folder_of(process) + "maps"));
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

// Parents come first: one that waits in `vfork` could not stop after its child.
Standstill::Standstill() {
  const Instant limit = Clock::now() + stopping_limit;
  std::set<pid_t> seen;
  for (bool again = true; std::exchange(again, false);) {
    for (const pid_t process : task_processes()) {
      if (!seen.insert(process).second) continue;
      again = true;
      if (Clock::now() > limit) return;
      if (stands_still(process)) continue;
      ::kill(process, SIGSTOP);
      stopped_.push_back(process);
      while (!stands_still(process)) {
        if (Clock::now() > limit) return;
        std::this_thread::sleep_for(200us);
      }
    }
  }
  complete_ = true;
}

// Children come first, so that no parent finds one stopped, or frees an id that is still to come.
Standstill::~Standstill() {
  for (; !stopped_.empty(); stopped_.pop_back()) ::kill(stopped_.back(), SIGCONT);
}

}  // namespace p2hp::worker
