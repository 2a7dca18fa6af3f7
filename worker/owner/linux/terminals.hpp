#pragma once

#include <ctime>
#include <map>

#include "fdtp/posix/files.hpp"
#include "worker/owner/readings.hpp"

namespace p2hp::worker {

/// Finds input on consoles and pseudo-terminals, as `w` does: the kernel sets a terminal's access
/// time when a program reads from it, and output leaves that alone.
class TerminalProbe {
 public:
  explicit TerminalProbe(const fs::path& root) : devices_(root / "dev") {}

  /// The terminal that was used last, if there is any. Only the first look trusts the date: after
  /// it, input is a change of the access time.
  std::vector<Source> look(Instant now = Clock::now(), std::time_t date = std::time(nullptr));

 private:
  struct Terminal {
    std::time_t stamp = 0;
    Instant last_input;
  };

  std::vector<std::string> list(Instant now);

  fs::path devices_;
  std::vector<std::string> consoles_;
  Instant next_listing_ = Instant::min();
  std::map<std::string, Terminal> terminals_;
  bool has_looked_ = false;
};

}  // namespace p2hp::worker
