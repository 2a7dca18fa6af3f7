#pragma once

#include <cstddef>
#include <vector>

#include "apps/clustalw/kernel/row_scan.hpp"
#include "apps/clustalw/pairwise/scoring.hpp"

namespace p2hp::clustalw {

/// The sheared score of every letter against every column, laid out for the kernel.
///
/// A letter's scores are dealt out to `stripe` planes by column, like cards. Whichever column a
/// rectangle starts at, each of its vectors is then one contiguous load.
template <class Cell>
class ColumnScores {
 public:
  void assign(const Scoring& scoring, Letters columns) {
    // The kernel reads to the end of a block. Those columns score as gaps, so they raise no peak.
    plane_size_ = columns.size() / stripe + 1 + widest_vector_bytes / sizeof(Cell);
    std::vector<Letter> dealt(stripe * plane_size_, gap);
    for (std::size_t column = 0; column < columns.size(); ++column) {
      dealt[position(column)] = columns[column];
    }
    scores_.resize(alphabet_size * dealt.size());
    const int shear = 2 * scoring.gap_extend();
    auto score = scores_.begin();
    for (std::size_t row = 0; row < alphabet_size; ++row) {
      for (const Letter column : dealt) {
        *score++ = static_cast<Cell>(scoring.score(static_cast<Letter>(row), column) + shear);
      }
    }
  }

  /// Makes `scan` start at this column, counted from 0.
  void aim(Scan<Cell>& scan, std::size_t first_column) const {
    for (std::size_t k = 0; k < stripe; ++k) scan.scores[k] = &scores_[position(first_column + k)];
    scan.letter_stride = stripe * plane_size_;
  }

 private:
  std::size_t position(std::size_t column) const {
    return column % stripe * plane_size_ + column / stripe;
  }

  std::size_t plane_size_ = 0;
  std::vector<Cell> scores_;
};

}  // namespace p2hp::clustalw
