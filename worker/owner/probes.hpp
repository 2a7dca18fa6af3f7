#pragma once

#include "fdtp/posix/files.hpp"
#include "worker/owner/lookout.hpp"

namespace p2hp::worker {

/// Where the probes find dev, proc, run, sys and tmp: `$P2HP_PROBE_ROOT`, or "/".
fs::path probe_root();

/// All the probes of this PC, at work for as long as it lives. No call waits for one.
class Probes {
 public:
  explicit Probes(const fs::path& root = probe_root());

  /// For any thread.
  void set_tasks_running(bool running);

  /// Whether each probe has given its first answer, or is overdue.
  bool have_looked() const;

  /// For one thread.
  Readings read();

 private:
  void remember_input(Readings& readings);

  Lookout<std::vector<Source>> terminals_;
  Lookout<Desktops> desktops_;
  Lookout<Power> power_;
  Lookout<std::vector<CpuUse>> cpu_;
  Duration slept_;
  std::string last_source_;
  Instant last_input_ = Instant::min();
};

}  // namespace p2hp::worker
