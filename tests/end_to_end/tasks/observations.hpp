#pragma once

#include <unistd.h>

#include <catch2/catch.hpp>

#include <fstream>
#include <map>
#include <set>
#include <thread>

#include "fdtp/values/limits.hpp"
#include "tests/end_to_end/faults/process_table.hpp"
#include "tests/fixtures/pool.hpp"

namespace p2hp::test {

/// The names in a folder; none if it is missing.
inline std::set<std::string> names_in(const fs::path& folder) {
  std::set<std::string> names;
  std::error_code missing;
  for (fs::directory_iterator entry(folder, missing), end; entry != end; entry.increment(missing)) {
    names.insert(entry->path().filename());
  }
  return names;
}

/// Waits until two more files have reached the server. Uploads of one task's
/// checkpoints follow one another, so one of them has then been reported.
inline bool checkpoint_is_stored(const Installation& server) {
  const fs::path blobs = server.home() / "datapool/blobs";
  std::set<std::string> seen = names_in(blobs);
  const std::size_t before = seen.size();
  return eventually([&] {
    seen.merge(names_in(blobs));
    return seen.size() >= before + 2;
  });
}

/// Watches the peak memory of every `p2hp` process below the test: nodes, clients and launchers.
class MemoryWatch {
 public:
  MemoryWatch() {
    look();
    before_ = peaks_;
    thread_ = std::jthread([this](const std::stop_token& stop) {
      for (; !stop.stop_requested(); look()) ::usleep(10'000);
    });
  }

  /// A process that started after the watch counts with all that it has.
  void check_growth(std::size_t least_processes) {
    thread_ = {};
    look();
    CHECK(peaks_.size() >= least_processes);
#ifndef P2HP_SANITIZED
    for (const auto& [process, peak] : peaks_) {
      // The kernel's figure is approximate, and can fall by a few pages.
      CHECK(peak <= before_[process] + 64 * limits::mebibyte);
    }
#endif
  }

 private:
  void look() {
    for (const pid_t process : descendants_of(::getpid())) {
      const Words argv = command_line_of(process);
      if (argv.empty() || !fs::path(argv[0]).filename().native().starts_with("p2hp")) continue;
      std::ifstream status("/proc/" + std::to_string(process) + "/status");
      for (std::string line; std::getline(status, line);) {
        if (line.starts_with("VmHWM:")) peaks_[process] = std::stoull(line.substr(6)) * 1024;
      }
    }
  }

  std::map<pid_t, std::uint64_t> before_;
  std::map<pid_t, std::uint64_t> peaks_;
  std::jthread thread_;
};

}  // namespace p2hp::test
