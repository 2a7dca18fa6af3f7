#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "apps/clustalw/sequences/sequence.hpp"

namespace p2hp::clustalw {

/// The work of one subtask: consecutive pairs, by `Pair::number`.
struct PairRange {
  std::size_t first = 0;
  std::size_t count = 0;

  bool operator==(const PairRange&) const = default;
};

/// Splits all pairs into ranges of `pairs_per_task`, which is at least 1. The last may be shorter.
std::vector<PairRange> split_evenly(std::size_t sequence_count, std::size_t pairs_per_task);

/// Splits all pairs by their cost. Ranges shrink towards the end, so that slots finish together.
std::vector<PairRange> split_for_slots(std::span<const Sequence> sequences, unsigned slots);

}  // namespace p2hp::clustalw
