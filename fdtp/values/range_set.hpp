#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <vector>

#include "fdtp/values/ids.hpp"

namespace p2hp {

/// The indexes from `first` up to, but without, `end`.
struct Range {
  TaskIndex first = 0;
  TaskIndex end = 0;

  std::uint64_t size() const { return end - first; }
  bool operator==(const Range&) const = default;
};

/// A set of task indexes whose cost grows with its runs, not with its size.
class RangeSet {
 public:
  RangeSet() = default;
  RangeSet(std::initializer_list<Range> ranges);

  std::uint64_t size() const { return size_; }
  bool empty() const { return first_by_end_.empty(); }
  bool contains(TaskIndex index) const;

  /// The set must not be empty.
  TaskIndex lowest() const { return first_by_end_.begin()->second; }

  /// Ascending, and no two touch.
  std::vector<Range> ranges() const;

  void add(Range range);
  void add(TaskIndex index) { add(Range{index, index + 1}); }
  void add(const RangeSet& other);

  void remove(Range range);
  void remove(TaskIndex index) { remove(Range{index, index + 1}); }
  void remove(const RangeSet& other);

  /// Each removes what it returns.
  RangeSet take_lowest(std::uint64_t count);
  RangeSet take_highest(std::uint64_t count);
  RangeSet take(const RangeSet& wanted);

  RangeSet operator&(const RangeSet& other) const;
  RangeSet operator-(const RangeSet& other) const;
  bool operator==(const RangeSet&) const = default;

  template <typename Visitor>
  void for_each(Visitor&& visit) const {
    for (const auto& [end, first] : first_by_end_) {
      for (TaskIndex index = first; index < end; ++index) visit(index);
    }
  }

 private:
  std::map<TaskIndex, TaskIndex> first_by_end_;
  std::uint64_t size_ = 0;
};

}  // namespace p2hp
