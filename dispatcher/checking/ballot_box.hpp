#pragma once

#include "dispatcher/checking/ballot.hpp"
#include "fdtp/values/range_set.hpp"

namespace p2hp::dispatcher {

/// One job's ballots, kept so that those which a worker can take further are found in ranges.
class BallotBox {
 public:
  bool empty() const { return ballots_.empty(); }
  std::size_t bytes() const { return bytes_; }
  const Ballot* find(TaskIndex index) const;

  const RangeSet& tasks() const { return tasks_; }
  const RangeSet& to_compare() const { return to_compare_; }
  const RangeSet& voted_by(const std::string& volunteer) const;

  /// A ballot is taken out to be changed. A task without one gets an empty one.
  Ballot take(TaskIndex index);
  void put(TaskIndex index, Ballot&& ballot);

  /// Notes whether the ballot is stranded now, and returns for how long it has been.
  Duration note_stranded(Instant now, TaskIndex index, bool is_stranded);

 private:
  std::map<TaskIndex, Ballot> ballots_;
  RangeSet tasks_;
  RangeSet to_compare_;
  std::map<std::string, RangeSet> voted_by_;
  std::size_t bytes_ = 0;
};

}  // namespace p2hp::dispatcher
