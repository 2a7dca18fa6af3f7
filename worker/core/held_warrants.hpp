#pragma once

#include <vector>

#include "fdtp/schema/scheduling.pb.h"
#include "fdtp/values/range_set.hpp"

namespace p2hp::worker {

/// The warrants that came with one job's tasks, for showing to the next dispatcher.
class HeldWarrants {
 public:
  using List = google::protobuf::RepeatedPtrField<wire::Warrant>;

  /// Throws if it is malformed.
  void add(wire::Warrant warrant);

  /// Whether so many have gathered that `keep_only` is worth its time.
  bool are_many() const { return entries_.size() >= many_; }
  void keep_only(const RangeSet& held);

  /// Adds those that it takes to cover these tasks.
  void show(RangeSet tasks, List& list) const;

 private:
  static constexpr std::size_t few = 64;

  struct Entry {
    RangeSet tasks;
    wire::Warrant warrant;
  };

  std::vector<Entry> entries_;
  std::size_t many_ = few;
};

}  // namespace p2hp::worker
