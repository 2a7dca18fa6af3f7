#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace p2hp::replication {

/// Shows a watcher that another thread is stuck within one step, as it is on a disk that hangs.
class Pulse {
 public:
  /// Steps may nest, and an inner one counts as progress of the outer.
  class [[nodiscard]] Step {
   public:
    explicit Step(Pulse& pulse) : pulse_(pulse) { ++pulse_.begun_; }
    ~Step() { ++pulse_.ended_; }
    Step(const Step&) = delete;
    Step& operator=(const Step&) = delete;

   private:
    Pulse& pulse_;
  };

  /// For the watcher: how many looks in a row have found the thread in the same step. Looks are
  /// counted, not timed, so that a process which was frozen as a whole does not seem stuck.
  unsigned look() {
    const std::uint64_t ended = ended_;
    const std::uint64_t begun = begun_;
    const bool has_moved = std::exchange(seen_, begun + ended) != begun + ended;
    return still_ = has_moved || begun == ended ? 0 : still_ + 1;
  }

 private:
  std::atomic<std::uint64_t> begun_ = 0;
  std::atomic<std::uint64_t> ended_ = 0;
  std::uint64_t seen_ = 0;
  unsigned still_ = 0;
};

}  // namespace p2hp::replication
