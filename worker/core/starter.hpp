#pragma once

#include <map>
#include <random>

#include "worker/core/gangs.hpp"
#include "worker/core/side_slot.hpp"

namespace p2hp::worker {

/// Decides which queued tasks start: gangs' ranks first, then other tasks in their turn, and in the
/// side slot a process that cannot wait.
class Starter {
 public:
  Starter(Pc& pc, SlotTable& slots, SideSlot& side, Gangs& gangs, std::map<JobId, HeldJob>& jobs,
          const PoolClock& clock, std::mt19937_64& random)
      : pc_(pc),
        slots_(slots),
        side_(side),
        gangs_(gangs),
        jobs_(jobs),
        clock_(clock),
        random_(random) {}

  /// Starts all that there is room for. `reading` is the pool clock's.
  void start_tasks(Instant now, std::int64_t reading);

 private:
  void fill_slots(Instant now, std::int64_t reading);
  void start_next(Instant now, std::int64_t reading, HeldJob& job);
  void fill_side_slot(Instant now, std::int64_t reading);
  void pass_on_signals(const HeldJob& job, std::size_t slot);

  Pc& pc_;
  SlotTable& slots_;
  SideSlot& side_;
  Gangs& gangs_;
  std::map<JobId, HeldJob>& jobs_;
  const PoolClock& clock_;
  std::mt19937_64& random_;
};

}  // namespace p2hp::worker
