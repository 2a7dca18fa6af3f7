#pragma once

// Moves between the unsigned lanes of a whole vector. Highway 1.0 shifts only within 128 bits.
// For the kernels alone: everything here has internal linkage, one copy per instruction set.

#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>

HWY_BEFORE_NAMESPACE();
namespace p2hp::clustalw {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

template <class Cell>
using Tag = hn::ScalableTag<Cell>;
template <class Cell>
using Vector = hn::Vec<Tag<Cell>>;
template <class Cell>
constexpr std::size_t lanes = hn::MaxLanes(Tag<Cell>());

#if HWY_TARGET == HWY_SCALAR

template <class V>
HWY_INLINE V shift_in(V /*vector*/, V before) {
  return before;
}

template <class V>
HWY_INLINE V broadcast_last(V vector) {
  return vector;
}

template <class V>
HWY_INLINE V running_maximum(V vector) {
  return vector;
}

#else

constexpr std::size_t vector_bytes = lanes<std::uint8_t>;

/// Moves every 128-bit part up by one; the last part of `before` comes in.
template <class V>
HWY_INLINE V shift_parts_in(V vector, V before) {
  const hn::DFromV<V> tag;
  if constexpr (vector_bytes == 16) {
    return before;
  } else if constexpr (vector_bytes == 32) {
    return hn::ConcatLowerUpper(tag, vector, before);
  } else {
    const Tag<std::uint32_t> words;
    const auto rotation = hn::And(hn::Iota(words, 12), hn::Set(words, 15));
    const auto joined = hn::IfThenElse(hn::FirstN(words, 12), hn::BitCast(words, vector),
                                       hn::BitCast(words, before));
    return hn::BitCast(tag, hn::TableLookupLanes(joined, hn::IndicesFromVec(words, rotation)));
  }
}

/// Fills every 128-bit part with its own last lane.
template <class V>
HWY_INLINE V broadcast_in_parts(V vector) {
  const hn::DFromV<V> tag;
  using Cell = hn::TFromV<V>;
  constexpr Cell last_bytes = sizeof(Cell) == 2 ? 0x0F0E : 0x0F0E0D0C;
  return hn::TableLookupBytes(vector, hn::Set(tag, last_bytes));
}

/// Moves every lane up by one; the last lane of `before` comes in.
template <class V>
HWY_INLINE V shift_in(V vector, V before) {
  return hn::CombineShiftRightBytes<16 - sizeof(hn::TFromV<V>)>(hn::DFromV<V>(), vector,
                                                                shift_parts_in(vector, before));
}

template <class V>
HWY_INLINE V broadcast_last(V vector) {
  if constexpr (sizeof(hn::TFromV<V>) == 2) vector = broadcast_in_parts(vector);
  const Tag<std::uint32_t> words;
  const auto last = hn::IndicesFromVec(words, hn::Set(words, lanes<std::uint32_t> - 1));
  return hn::BitCast(hn::DFromV<V>(), hn::TableLookupLanes(hn::BitCast(words, vector), last));
}

/// Each lane becomes the maximum of itself and all lanes below it.
template <class V>
HWY_INLINE V running_maximum(V vector) {
  const hn::DFromV<V> tag;
  if constexpr (sizeof(hn::TFromV<V>) == 2) {
    vector = hn::Max(vector, hn::ShiftLeftBytes<2>(tag, vector));
  }
  vector = hn::Max(vector, hn::ShiftLeftBytes<4>(tag, vector));
  vector = hn::Max(vector, hn::ShiftLeftBytes<8>(tag, vector));
  if constexpr (vector_bytes >= 32) {
    const V own = broadcast_in_parts(vector);
    const V previous = shift_parts_in(own, hn::Zero(tag));
    vector = hn::Max(vector, previous);
    if constexpr (vector_bytes == 64) {
      vector = hn::Max(vector, hn::ConcatLowerUpper(tag, hn::Max(own, previous), hn::Zero(tag)));
    }
  }
  return vector;
}

#endif

}  // namespace
}  // namespace p2hp::clustalw
HWY_AFTER_NAMESPACE();
