#pragma once

#include <optional>

#include "fdtp/posix/files.hpp"

namespace p2hp::cli {

/// Takes a process into the background in two steps, so that it can still report a failed start.
class Daemon {
 public:
  /// Forks; there must be no other thread. The child returns empty, in a session of its own. The
  /// parent returns the status to exit with, once the child is ready or has exited.
  std::optional<int> fork();

  /// In the child: leaves the terminal, sends stray output to the file, and lets the parent go.
  void announce_ready(const fs::path& stray_output);

 private:
  Descriptor parent_;
};

}  // namespace p2hp::cli
