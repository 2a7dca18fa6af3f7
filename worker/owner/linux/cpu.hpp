#pragma once

#include <cstdint>
#include <deque>

#include "fdtp/posix/files.hpp"
#include "worker/owner/readings.hpp"

namespace p2hp::worker {

/// Counters of clock ticks, summed over all cores.
struct CpuTicks {
  std::int64_t all = 0;
  std::int64_t busy = 0;
  std::int64_t ours = 0;  ///< Of this process and its descendants, living or not.
};

/// Turns counters into other programs' share of the CPU. Each figure is the median of the last five
/// intervals, which hides a burst, and also a task that ended while it was being counted.
class CpuHistory {
 public:
  void add(Instant now, const CpuTicks& ticks);

  const std::vector<CpuUse>& uses() const { return uses_; }

 private:
  std::optional<CpuTicks> last_;
  std::deque<double> percents_;
  std::vector<CpuUse> uses_;
};

class CpuProbe {
 public:
  explicit CpuProbe(const fs::path& root) : table_(root / "proc/stat") {}

  /// The first look takes 0.4 s.
  std::vector<CpuUse> look();

 private:
  CpuTicks count() const;

  fs::path table_;
  CpuHistory history_;
};

}  // namespace p2hp::worker
