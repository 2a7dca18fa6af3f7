#pragma once

#include <memory>
#include <span>

#include "fdtp/schema/members.pb.h"
#include "fdtp/transfer/throttle.hpp"
#include "worker/core/allowance.hpp"
#include "worker/owner/watcher.hpp"
#include "worker/shell/disk_budget.hpp"
#include "worker/shell/slot.hpp"

namespace p2hp::worker {

/// Turns the owner's wishes into limits for all slots and transfers together. For the event loop.
class Steward {
 public:
  Steward(DiskBudget& disk, transfer::Throttle& throttle, std::uint64_t pc_memory_bytes,
          bool always)
      : disk_(disk), throttle_(throttle), pc_memory_bytes_(pc_memory_bytes), always_(always) {}

  void take(Wishes wishes);
  /// Says whether they are new.
  bool take(const Groups& groups);
  /// What the PC's part of the table takes of the memory limit.
  void set_table_bytes(std::uint64_t bytes) { table_bytes_ = bytes; }

  /// The owner's, narrowed by the groups'.
  const Preferences& preferences() const { return in_force_; }

  /// The owner's, unless the disk limit is exceeded: then the worker rests until it holds again.
  Verdict verdict() const;
  Allowance allowance() const;

  /// The most for one task, if it were alone.
  Space whole() const;

  /// Ends the largest task if all together use too much. The side slot
  /// gets only what the others leave. Empty places are skipped. Returns whether any task uses
  /// anything.
  bool share_out(std::span<const std::unique_ptr<Slot>> slots, std::size_t side_slot);

  /// Lowers what a heartbeat offers to what the owner allows.
  void restrict(wire::WorkerHeartbeat& heartbeat) const;

 private:
  void put_in_force();
  std::uint64_t memory_limit() const;

  DiskBudget& disk_;
  transfer::Throttle& throttle_;
  std::uint64_t pc_memory_bytes_;
  bool always_;
  Wishes wishes_;
  Groups groups_;
  Preferences in_force_;
  Space used_;
  std::uint64_t table_bytes_ = 0;
};

}  // namespace p2hp::worker
