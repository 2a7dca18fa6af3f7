#include "apps/clustalw/job/plan.hpp"

#include <algorithm>

#include "apps/clustalw/pairwise/pair_table.hpp"

namespace p2hp::clustalw {
namespace {

// Costs are in cells of the alignment matrix. One core does several million a millisecond.

/// Long enough to hide the cost of a subtask itself.
constexpr double least_task_cost = 10'000'000;

/// Short enough that a slow or lost PC holds nobody up, and that a PC that joins late finds work.
constexpr double greatest_task_cost = 500'000'000;

/// A subtask takes no more than one part in this many of a slot's share of the remaining work.
constexpr double parts_per_slot = 4;

double cost_of(Pair pair, std::span<const Sequence> sequences) {
  constexpr double row_overhead = 256;
  const auto rows = static_cast<double>(sequences[pair.earlier].letters.size());
  const auto columns = static_cast<double>(sequences[pair.later].letters.size());
  return rows * (columns + row_overhead);
}

}  // namespace

std::vector<PairRange> split_evenly(std::size_t sequence_count, std::size_t pairs_per_task) {
  const std::size_t pairs = Pair::count_among(sequence_count);
  std::vector<PairRange> ranges;
  for (std::size_t first = 0; first < pairs; first += ranges.back().count) {
    ranges.push_back({first, std::min(pairs_per_task, pairs - first)});
  }
  return ranges;
}

std::vector<PairRange> split_for_slots(std::span<const Sequence> sequences, unsigned slots) {
  double remaining = 0;
  for (Pair pair; pair.later < sequences.size(); pair = pair.next()) {
    remaining += cost_of(pair, sequences);
  }

  std::vector<PairRange> ranges;
  for (Pair pair; pair.later < sequences.size();) {
    const double share = remaining / (parts_per_slot * std::max(slots, 1U));
    const double target = std::clamp(share, least_task_cost, greatest_task_cost);
    PairRange range{.first = pair.number()};
    double cost = 0;
    for (; cost < target && pair.later < sequences.size(); pair = pair.next()) {
      cost += cost_of(pair, sequences);
      ++range.count;
    }
    ranges.push_back(range);
    remaining -= cost;
  }
  return ranges;
}

}  // namespace p2hp::clustalw
