#pragma once

// The row-scan kernel's interface. Only plain data may be declared here: an inline function would
// be compiled once per instruction set, and the linker could keep a copy that this CPU cannot run.

#include <cstddef>
#include <cstdint>

namespace p2hp::clustalw {

/// Each vector lane owns this many consecutive columns, so the running maximum along a row crosses
/// lanes only once per `stripe` vectors. Those `stripe * lanes` columns are a *block*.
constexpr std::size_t stripe = 8;

/// A row is stored block after block. A block is `stripe` vectors of H, `stripe` vectors of D (the
/// best score that ends in a vertical gap), and one vector with the highest H of each lane. Column
/// `c` of a block is in lane `c / stripe` of vector `c % stripe`.
constexpr std::size_t vectors_per_block = 2 * stripe + 1;

/// Rows are aligned to this.
constexpr std::size_t widest_vector_bytes = 64;

/// Some consecutive rows of a rectangle of the alignment matrix.
///
/// Cell (i, j) holds `zero + score + gap_extend * (i + j)`. The *shear* in the last term makes
/// extending a gap free, and `zero` keeps cells unsigned. The caller sees to it that they fit.
template <class Cell>
struct Scan {
  const std::uint8_t* letters;  ///< One for each row.
  std::size_t rows;
  std::size_t blocks;

  /// `scores[k][letter * letter_stride + n]` is the sheared score of column `n * stripe + k`.
  const Cell* scores[stripe];
  std::size_t letter_stride;

  Cell zero;
  Cell gap_open;
  Cell gap_extend;
  Cell border_open;  ///< What opening a gap costs along the top and left borders.

  const Cell* from;  ///< The row above the first, or null at the top of the rectangle.
  Cell* to;          ///< Receives the last row. May be `from`.
};

/// A cell, counted from 1, and its plain score.
struct Peak {
  std::uint32_t score;
  std::size_t row;
  std::size_t column;
};

/// The kernel for one instruction set and one cell type.
template <class Cell>
struct RowScan {
  std::size_t lanes;

  /// Computes the last row of a global alignment.
  void (*advance)(const Scan<Cell>& scan);

  /// Finds the first cell with the best local score. Gives up after a row that reaches `limit`.
  Peak (*find_best)(const Scan<Cell>& scan, std::uint32_t limit);

  /// Finds the first cell whose global score is `score`, which no cell may exceed.
  Peak (*find_score)(const Scan<Cell>& scan, std::uint32_t score);
};

struct Kernel {
  const char* instruction_set;
  RowScan<std::uint16_t> narrow;
  RowScan<std::uint32_t> wide;
};

}  // namespace p2hp::clustalw
