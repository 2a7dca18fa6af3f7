#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "apps/clustalw/pairwise/row.hpp"

namespace p2hp::clustalw {

/// Where the path crosses from the upper half of a rectangle into the lower.
struct Crossing {
  std::size_t column = 0;  ///< How many columns lie before it.
  bool inside_gap = false;
};

/// The row in which a half ends.
template <class Cell>
struct HalfEnd {
  const Row<Cell>& row;
  int border;  ///< Its cell in the border column, where H and D are the same.

  struct Scores {
    std::int64_t any;
    std::int64_t in_gap;
  };

  Scores after(std::size_t columns) const {
    if (columns == 0) return {border, border};
    const Cell* cell = row.at(columns - 1);
    return {cell[0], cell[row.to_vertical_gap()]};
  }
};

/// Chooses as ClustalW does, ties included. The shears of the two halves add up to the same amount
/// in every column, so cells are compared as they are stored.
template <class Cell>
Crossing choose_crossing(const HalfEnd<Cell>& upper, const HalfEnd<Cell>& lower, std::size_t width,
                         int gap_open) {
  std::int64_t best = std::numeric_limits<std::int64_t>::min();
  std::int64_t best_in_gap = best;
  std::size_t best_column = 0;
  std::size_t best_gap_column = 0;
  for (std::size_t column = 0; column <= width; ++column) {
    const auto above = upper.after(column);
    const auto below = lower.after(width - column);
    const std::int64_t sum = above.any + below.any;
    const bool gap_starts_here = above.any != above.in_gap && below.any == below.in_gap;
    if (sum > best || (sum == best && gap_starts_here)) {
      best = sum;
      best_column = column;
    }
    if (above.in_gap + below.in_gap >= best_in_gap) {
      best_in_gap = above.in_gap + below.in_gap;
      best_gap_column = column;
    }
  }
  // Both halves have paid for opening a gap that they share.
  if (best_in_gap + gap_open > best) return {best_gap_column, true};
  return {best_column, false};
}

}  // namespace p2hp::clustalw
