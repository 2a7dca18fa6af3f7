#include "worker/core/held_warrants.hpp"

#include <algorithm>

#include "fdtp/schema/conversions.hpp"

namespace p2hp::worker {

void HeldWarrants::add(wire::Warrant warrant) {
  RangeSet tasks = from_wire(warrant.tasks());
  entries_.push_back({std::move(tasks), std::move(warrant)});
}

void HeldWarrants::keep_only(const RangeSet& held) {
  RangeSet uncovered = held;
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    entry->tasks = uncovered.take(entry->tasks);
  }
  std::erase_if(entries_, [](const Entry& entry) { return entry.tasks.empty(); });
  many_ = std::max(few, 2 * entries_.size());
}

void HeldWarrants::show(RangeSet tasks, List& list) const {
  for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
    if (!tasks.take(entry->tasks).empty()) *list.Add() = entry->warrant;
  }
}

}  // namespace p2hp::worker
