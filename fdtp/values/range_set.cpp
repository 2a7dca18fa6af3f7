#include "fdtp/values/range_set.hpp"

#include <algorithm>

namespace p2hp {

RangeSet::RangeSet(std::initializer_list<Range> ranges) {
  for (const Range range : ranges) add(range);
}

bool RangeSet::contains(TaskIndex index) const {
  const auto run = first_by_end_.upper_bound(index);
  return run != first_by_end_.end() && run->second <= index;
}

std::vector<Range> RangeSet::ranges() const {
  std::vector<Range> ranges;
  ranges.reserve(first_by_end_.size());
  for (const auto& [end, first] : first_by_end_) ranges.push_back({first, end});
  return ranges;
}

void RangeSet::add(Range range) {
  if (range.first >= range.end) return;
  auto run = first_by_end_.lower_bound(range.first);
  decltype(first_by_end_)::node_type spare;  // growing a run by one index allocates nothing
  while (run != first_by_end_.end() && run->second <= range.end) {
    range = {std::min(range.first, run->second), std::max(range.end, run->first)};
    size_ -= run->first - run->second;
    spare = first_by_end_.extract(run++);
  }
  size_ += range.size();
  if (spare.empty()) {
    first_by_end_.emplace_hint(run, range.end, range.first);
    return;
  }
  spare.key() = range.end;
  spare.mapped() = range.first;
  first_by_end_.insert(run, std::move(spare));
}

void RangeSet::add(const RangeSet& other) {
  for (const auto& [end, first] : other.first_by_end_) add(Range{first, end});
}

void RangeSet::remove(Range range) {
  if (range.first >= range.end) return;
  auto run = first_by_end_.upper_bound(range.first);
  while (run != first_by_end_.end() && run->second < range.end) {
    const auto [end, first] = *run;
    size_ -= std::min(end, range.end) - std::max(first, range.first);
    if (first < range.first) first_by_end_.emplace_hint(run, range.first, first);
    if (end > range.end) {
      run->second = range.end;
      return;
    }
    run = first_by_end_.erase(run);
  }
}

void RangeSet::remove(const RangeSet& other) {
  for (const auto& [end, first] : other.first_by_end_) remove(Range{first, end});
}

RangeSet RangeSet::take_lowest(std::uint64_t count) {
  RangeSet taken;
  for (auto run = first_by_end_.begin(); run != first_by_end_.end() && taken.size_ < count; ++run) {
    const auto [end, first] = *run;
    taken.add(Range{first, first + std::min(end - first, count - taken.size_)});
  }
  remove(taken);
  return taken;
}

RangeSet RangeSet::take_highest(std::uint64_t count) {
  RangeSet taken;
  for (auto run = first_by_end_.rbegin(); run != first_by_end_.rend() && taken.size_ < count;
       ++run) {
    const auto [end, first] = *run;
    taken.add(Range{end - std::min(end - first, count - taken.size_), end});
  }
  remove(taken);
  return taken;
}

RangeSet RangeSet::take(const RangeSet& wanted) {
  RangeSet taken = *this & wanted;
  remove(taken);
  return taken;
}

RangeSet RangeSet::operator&(const RangeSet& other) const {
  if (other.first_by_end_.size() < first_by_end_.size()) return other & *this;
  RangeSet both;
  for (const auto& [end, first] : first_by_end_) {
    for (auto run = other.first_by_end_.upper_bound(first);
         run != other.first_by_end_.end() && run->second < end; ++run) {
      both.add(Range{std::max(first, run->second), std::min(end, run->first)});
    }
  }
  return both;
}

RangeSet RangeSet::operator-(const RangeSet& other) const {
  RangeSet rest = *this;
  rest.remove(*this & other);
  return rest;
}

}  // namespace p2hp
