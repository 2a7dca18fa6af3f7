// Compiled once per instruction set, with P2HP_INSTRUCTION_SET as its name. Call nothing from the
// standard library here: the linker would share those functions with the other instruction sets.

#include "apps/clustalw/kernel/row_scan.hpp"

#include "apps/clustalw/kernel/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace p2hp::clustalw {
namespace {

/// In a local alignment no score falls below 0, and the borders are 0.
enum class Alignment { global, local };

template <class Cell>
constexpr std::size_t block_columns = stripe * lanes<Cell>;
template <class Cell>
constexpr std::size_t block_cells = vectors_per_block * lanes<Cell>;

template <class Cell>
HWY_INLINE Vector<Cell> splat(std::size_t value) {
  return hn::Set(Tag<Cell>(), static_cast<Cell>(value));
}

template <class Cell>
HWY_INLINE Vector<Cell> load(const Cell* block, std::size_t vector) {
  return hn::Load(Tag<Cell>(), block + vector * lanes<Cell>);
}

template <class Cell>
HWY_INLINE void store(Vector<Cell> value, Cell* block, std::size_t vector) {
  hn::Store(value, Tag<Cell>(), block + vector * lanes<Cell>);
}

/// What a score of 0 is stored as in the first vector of a row.
template <class Cell>
HWY_INLINE Vector<Cell> first_floor(const Scan<Cell>& scan, std::size_t row) {
  const auto lane_shear = hn::Mul(hn::Iota(Tag<Cell>(), 0), splat<Cell>(stripe * scan.gap_extend));
  return hn::Add(lane_shear, splat<Cell>(scan.zero + (row + 1) * scan.gap_extend));
}

template <Alignment alignment, class Cell>
HWY_INLINE Vector<Cell> left_border(const Scan<Cell>& scan, std::size_t row, bool is_corner) {
  if (alignment == Alignment::local) return splat<Cell>(scan.zero + row * scan.gap_extend);
  return splat<Cell>(is_corner ? scan.zero : scan.zero - scan.border_open);
}

template <Alignment alignment, class Cell>
HWY_INLINE void fill_top_border(const Scan<Cell>& scan) {
  constexpr bool local = alignment == Alignment::local;
  const std::size_t slope = local ? scan.gap_extend : 0;
  auto first = local ? first_floor(scan, 0) : splat<Cell>(scan.zero - scan.border_open);
  for (std::size_t block = 0; block < scan.blocks; ++block) {
    Cell* cells = scan.to + block * block_cells<Cell>;
#pragma GCC unroll stripe
    for (std::size_t k = 0; k < stripe; ++k) {
      store(hn::Add(first, splat<Cell>(k * slope)), cells, k);
      store(splat<Cell>(0), cells, stripe + k);
    }
    first = hn::Add(first, splat<Cell>(block_columns<Cell> * slope));
  }
}

/// Computes one row, counted from 1, from the row above it:
///
///     D(j) = max(D(j), H above (j) - gap_open)
///     T(j) = max(H above (j - 1) + score(j), D(j)), and the floor in a local alignment
///     H(j) = max(T(j), running maximum of T - gap_open)
template <Alignment alignment, class Cell>
HWY_INLINE void scan_row(const Scan<Cell>& scan, std::size_t row, const Cell* above) {
  const auto gap_open = splat<Cell>(scan.gap_open);
  auto floor = first_floor(scan, row);
  auto above_left = left_border<alignment>(scan, row - 1, row == 1 && scan.from == nullptr);
  auto highest_left = left_border<alignment>(scan, row, false);
  std::size_t score_index = scan.letters[row - 1] * scan.letter_stride;
  Cell* cells = scan.to;

  for (std::size_t block = 0; block < scan.blocks; ++block) {
    // Each lane runs along its own columns, as if nothing lay to the left of them.
    const auto above_last = load(above, stripe - 1);
    auto diagonal = shift_in(above_last, above_left);
    above_left = above_last;
    Vector<Cell> in_lane[stripe];
    auto highest = splat<Cell>(0);
#pragma GCC unroll stripe
    for (std::size_t k = 0; k < stripe; ++k) {
      const auto up = load(above, k);
      const auto vertical_gap = hn::Max(load(above, stripe + k), hn::Sub(up, gap_open));
      store(vertical_gap, cells, stripe + k);
      const auto score = hn::LoadU(Tag<Cell>(), scan.scores[k] + score_index);
      auto cell = hn::Max(hn::Add(diagonal, score), vertical_gap);
      if constexpr (alignment == Alignment::local) {
        cell = hn::Max(cell, floor);
        constexpr std::size_t to_next_block = block_columns<Cell> - (stripe - 1);
        floor = hn::Add(floor, splat<Cell>((k + 1 < stripe ? 1 : to_next_block) * scan.gap_extend));
      }
      in_lane[k] = k == 0 ? cell : hn::Max(cell, hn::Sub(highest, gap_open));
      highest = k == 0 ? cell : hn::Max(highest, cell);
      diagonal = up;
    }
    store(highest, cells, 2 * stripe);

    // Then come the horizontal gaps that open in an earlier lane or block.
    const auto running = hn::Max(running_maximum(highest), highest_left);
    const auto horizontal_gap = hn::Sub(shift_in(running, highest_left), gap_open);
    highest_left = broadcast_last(running);
#pragma GCC unroll stripe
    for (std::size_t k = 0; k < stripe; ++k) store(hn::Max(in_lane[k], horizontal_gap), cells, k);

    above += block_cells<Cell>;
    cells += block_cells<Cell>;
    score_index += lanes<Cell>;
  }
}

/// Moves `best` to the block's first highest cell, if that beats it.
template <class Cell>
HWY_INLINE void search_block(const Scan<Cell>& scan, std::size_t row, std::size_t block,
                             Peak& best) {
  const Tag<Cell> tag;
  const Cell* cells = scan.to + block * block_cells<Cell>;
  auto floor = first_floor(scan, row + block * block_columns<Cell>);
  auto highest = splat<Cell>(0);
  auto highest_k = splat<Cell>(0);
#pragma GCC unroll stripe
  for (std::size_t k = 0; k < stripe; ++k) {
    const auto score = hn::Sub(hn::Max(load(cells, k), floor), floor);
    highest_k = hn::IfThenElse(hn::Gt(score, highest), splat<Cell>(k), highest_k);
    highest = hn::Max(highest, score);
    floor = hn::Add(floor, splat<Cell>(scan.gap_extend));
  }
  const auto top = hn::MaxOfLanes(tag, highest);
  if (hn::GetLane(top) <= best.score) return;

  HWY_ALIGN Cell k_of_lane[lanes<Cell>];
  hn::Store(highest_k, tag, k_of_lane);
  const auto lane = static_cast<std::size_t>(hn::FindFirstTrue(tag, hn::Eq(highest, top)));
  best = {hn::GetLane(top), row, block * block_columns<Cell> + lane * stripe + k_of_lane[lane] + 1};
}

/// Finds the first highest cell above `threshold`, up to the first row that reaches `limit`.
template <Alignment alignment, class Cell>
HWY_INLINE Peak search(const Scan<Cell> scan, std::uint32_t threshold, std::uint32_t limit) {
  Peak best{threshold, 0, 0};
  fill_top_border<alignment>(scan);
  for (std::size_t row = 1; row <= scan.rows && best.score < limit; ++row) {
    scan_row<alignment>(scan, row, scan.to);
    // A lane's floor is lowest in its first column, so this test misses no better cell.
    auto to_beat = hn::Add(first_floor(scan, row), splat<Cell>(best.score));
    for (std::size_t block = 0; block < scan.blocks; ++block) {
      const auto highest = load(scan.to + block * block_cells<Cell>, 2 * stripe);
      if (HWY_UNLIKELY(!hn::AllFalse(Tag<Cell>(), hn::Gt(highest, to_beat)))) {
        search_block(scan, row, block, best);
      }
      to_beat = hn::Add(to_beat, splat<Cell>(block_columns<Cell> * scan.gap_extend));
    }
  }
  return best;
}

template <class Cell>
void advance(const Scan<Cell>& shared_scan) {
  const Scan<Cell> scan = shared_scan;  // a copy that the stores to the row cannot alias
  if (scan.from == nullptr) fill_top_border<Alignment::global>(scan);
  const Cell* above = scan.from == nullptr ? scan.to : scan.from;
  for (std::size_t row = 1; row <= scan.rows; ++row) {
    scan_row<Alignment::global>(scan, row, above);
    above = scan.to;
  }
}

template <class Cell>
Peak find_best(const Scan<Cell>& scan, std::uint32_t limit) {
  return search<Alignment::local>(scan, 0, limit);
}

template <class Cell>
Peak find_score(const Scan<Cell>& scan, std::uint32_t score) {
  return search<Alignment::global>(scan, score - 1, score);
}

template <class Cell>
constexpr RowScan<Cell> row_scan{lanes<Cell>, advance<Cell>, find_best<Cell>, find_score<Cell>};

}  // namespace

namespace P2HP_INSTRUCTION_SET {
extern constinit const Kernel kernel{HWY_STR(P2HP_INSTRUCTION_SET), row_scan<std::uint16_t>,
                                     row_scan<std::uint32_t>};
}

}  // namespace p2hp::clustalw
HWY_AFTER_NAMESPACE();
