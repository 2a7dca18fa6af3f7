#include "dispatcher/checking/ballot_box.hpp"

namespace p2hp::dispatcher {

const Ballot* BallotBox::find(TaskIndex index) const {
  const auto entry = ballots_.find(index);
  return entry == ballots_.end() ? nullptr : &entry->second;
}

const RangeSet& BallotBox::voted_by(const std::string& volunteer) const {
  static const RangeSet none;
  const auto entry = voted_by_.find(volunteer);
  return entry == voted_by_.end() ? none : entry->second;
}

Ballot BallotBox::take(TaskIndex index) {
  const auto entry = ballots_.extract(index);
  if (entry.empty()) return {};
  Ballot& ballot = entry.mapped();
  tasks_.remove(index);
  to_compare_.remove(index);
  for (const Vote& vote : ballot.votes()) voted_by_[vote.volunteer].remove(index);
  bytes_ -= ballot.bytes();
  return std::move(ballot);
}

void BallotBox::put(TaskIndex index, Ballot&& ballot) {
  tasks_.add(index);
  if (ballot.state() == Ballot::State::needs_comparison) to_compare_.add(index);
  for (const Vote& vote : ballot.votes()) voted_by_[vote.volunteer].add(index);
  bytes_ += ballot.bytes();
  ballots_.emplace(index, std::move(ballot));
}

Duration BallotBox::note_stranded(Instant now, TaskIndex index, bool is_stranded) {
  Instant& since = ballots_.at(index).stranded_since;
  since = is_stranded ? std::min(since, now) : never;
  return is_stranded ? now - since : Duration();
}

}  // namespace p2hp::dispatcher
