#pragma once

#include <map>

#include "worker/core/slot_table.hpp"

namespace p2hp::worker {

/// The dispatcher's looks at what running tasks have printed, while the PC reads that.
class Peeks {
 public:
  Peeks(Pc& pc, const SlotTable& slots) : pc_(pc), slots_(slots) {}

  /// Asks the PC. Returns false if no slot runs the task.
  bool begin(wire::Peek request, std::uint64_t call);

  /// Says whether the call still waits, and then makes the answer fit to send.
  bool on_peeked(std::size_t slot, std::uint64_t call, wire::Peeked& answer);

  /// For a new dispatcher, which has asked for none of them.
  void forget() { attempts_.clear(); }

 private:
  Pc& pc_;
  const SlotTable& slots_;
  std::map<std::uint64_t, std::uint64_t> attempts_;  // that each call is about
};

}  // namespace p2hp::worker
