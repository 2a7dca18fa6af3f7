#include "worker/os/linux/process_table.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <set>
#include <sstream>

#include "fdtp/posix/files.hpp"
#include "worker/os/linux/folder_listing.hpp"

namespace p2hp::worker {

std::string folder_of(pid_t process) {
  return "/proc/" + std::to_string(process) + "/";
}

std::string read_table(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string table;
  std::array<char, 4096> buffer;
  for (ssize_t size = 0; file && (size = ::read(file.get(), buffer.data(), buffer.size())) > 0;) {
    table.append(buffer.data(), size);
  }
  return table;
}

std::vector<int> numbers_in(const std::string& folder) {
  std::vector<int> numbers;
  try {
    for_each_entry(open_file(folder, O_RDONLY | O_DIRECTORY), [&](const char* name) {
      numbers.push_back(static_cast<int>(std::strtol(name, nullptr, 10)));
    });
  } catch (const Error&) {
    return {};
  }
  return numbers;
}

std::uint64_t sum_of(const std::string& table, std::initializer_list<std::string_view> keys) {
  std::uint64_t sum = 0;
  for (const std::string_view key : keys) {
    const std::size_t at = table.find(key);
    if (at != std::string::npos) sum += std::strtoull(&table[at + key.size()], nullptr, 10);
  }
  return sum;
}

std::vector<pid_t> descendants() {
  std::vector<pid_t> found = {::getpid()};
  std::set<pid_t> known;  // an orphan can be met twice on its way to the launcher
  for (std::size_t next = 0; next < found.size(); ++next) {
    const std::string threads = folder_of(found[next]) + "task/";
    for (const pid_t thread : numbers_in(threads)) {
      std::istringstream children(read_table(threads + std::to_string(thread) + "/children"));
      for (pid_t child = 0; children >> child && child > 0;) {
        if (known.insert(child).second) found.push_back(child);
      }
    }
  }
  found.erase(found.begin());
  return found;
}

}  // namespace p2hp::worker
