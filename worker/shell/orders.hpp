#pragma once

#include <atomic>
#include <mutex>
#include <optional>

#include "fdtp/posix/descriptor.hpp"
#include "worker/core/pc.hpp"

namespace p2hp::worker {

/// Which tasks of a slot's batch are to be stopped. The event loop writes, the slot's thread reads.
class Orders {
 public:
  Orders();

  void clear();
  void add(const RangeSet& tasks, Parting parting);
  std::optional<Parting> for_task(TaskIndex index) const;

  /// Readable after `add` or `ring`, until `silence`.
  int bell() const { return bell_.get(); }
  void ring() const;
  void silence() const;

 private:
  mutable std::mutex mutex_;
  std::atomic<bool> any_ = false;
  RangeSet with_checkpoint_;
  RangeSet at_once_;
  Descriptor bell_;
};

}  // namespace p2hp::worker
