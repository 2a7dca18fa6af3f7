#pragma once

#include <unistd.h>

#include <string>

#include "fdtp/posix/files.hpp"

namespace p2hp::test {

/// Sleeping processes that a task starts, known on the host by the odd length of their sleep.
class SleepProcesses {
 public:
  std::string command() const { return "sleep " + seconds_; }

  /// Starts three that make themselves hard to find, and goes on once all are running.
  std::string escape() const {
    const std::string sleeper = "sh -c 'trap \"\" TERM HUP; echo >> up; exec " + command() + "'";
    return "touch up; " + sleeper + " & setsid " + sleeper + " & (setsid " + sleeper +
           " &); until [ $(wc -l < up) = 3 ]; do :; done; ";
  }

  int count() const {
    const std::string wanted = std::string("sleep") + '\0' + seconds_ + '\0';
    int found = 0;
    for (const fs::directory_entry& process : fs::directory_iterator("/proc")) {
      try {
        found += read_file(process.path() / "cmdline") == wanted ? 1 : 0;
      } catch (const Error&) {
        continue;  // not a process, or one that has just ended
      }
    }
    return found;
  }

 private:
  std::string seconds_ = "60." + std::to_string(::getpid());
};

}  // namespace p2hp::test
