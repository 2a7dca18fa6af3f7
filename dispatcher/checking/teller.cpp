#include "dispatcher/checking/teller.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dispatcher/checking/standings.hpp"
#include "dispatcher/policies/blame.hpp"
#include "dispatcher/policies/copies.hpp"

namespace p2hp::dispatcher {

void Teller::add_vote(const Worker& worker, wire::Result&& result) {
  const TaskIndex index = result.index();
  const wire::Standing& standing = worker.standing();
  const std::string& voter = voter_for(standing, job_.checking());
  const Ballot* const known = job_.ballots.find(index);
  if (const Vote* earlier = known == nullptr ? nullptr : known->vote_of(voter)) {
    if (earlier->worker != worker.name) useless_[worker.name].add(index);
    return;
  }
  Ballot ballot = job_.ballots.take(index);
  const Digest digest = digest_of(result);
  ballot.add({worker.name, voter, standing.trust() == wire::TRUSTED, digest, std::move(result)});
  count(index, std::move(ballot));
}

void Teller::add_verdict(const Comparison& pair, const wire::Result& verdict) {
  if (job_.ballots.find(verdict.index()) == nullptr) return;
  Ballot ballot = job_.ballots.take(verdict.index());
  ballot.add_verdict(pair, verdict);
  count(verdict.index(), std::move(ballot));
}

void Teller::strike(const wire::Standing& worker) {
  RangeSet(job_.ballots.voted_by(worker.volunteer())).for_each([&](TaskIndex index) {
    Ballot ballot = job_.ballots.take(index);
    ballot.strike(worker.worker());
    count(index, std::move(ballot));
  });
}

void Teller::give_up(TaskIndex index) {
  const Ballot ballot = job_.ballots.take(index);
  touched_.add(index);
  const bool stands =
      !needs_agreement(job_.checking()) &&
      (ballot.votes().size() == 1 || ballot.state() == Ballot::State::needs_comparison);
  stands ? accept(index, ballot) : fail(index, ballot);
}

void Teller::discard(const RangeSet& tasks) {
  const RangeSet known = tasks & job_.ballots.tasks();
  touched_.add(known);
  known.for_each([&](TaskIndex index) {
    const Ballot ballot = job_.ballots.take(index);
    for (const Vote& vote : ballot.votes()) useless_[vote.worker].add(index);
  });
}

void Teller::count(TaskIndex index, Ballot&& ballot) {
  touched_.add(index);
  if (ballot.votes().empty()) return;
  ballot.changed = roster_.now;
  ballot.stranded_since = never;
  ballot.count(job_.checking());
  if (ballot.state() == Ballot::State::agreed) return accept(index, ballot);
  if (ballot.state() == Ballot::State::hopeless) return fail(index, ballot);
  job_.ballots.put(index, std::move(ballot));
}

void Teller::accept(TaskIndex index, const Ballot& ballot) {
  Ballot::Outcome outcome = ballot.outcome();
  std::ranges::sort(outcome.authors);
  for (const Vote& vote : ballot.votes()) {
    if (!std::ranges::binary_search(outcome.authors, vote.worker)) {
      useless_[vote.worker].add(index);
    } else if (outcome.authors.size() > 1) {
      standings::note_agreement(roster_, vote.worker);
    }
  }
  ResultLog::Entry& entry = entries_[outcome.authors];
  entry.checks_skipped = outcome.authors.size() == 1 && ballot.state() != Ballot::State::agreed;
  for (const std::string& liar : outcome.liars) {
    if (!standings::accuse(roster_, liar)) continue;
    out_.log(LogLevel::warning,
             fmt::format("excludes {}: its result for task {} of job {} differs from that of {}",
                         liar, index, number(job_.id), fmt::join(outcome.authors, " and ")));
    entry.liars.push_back(liar);
  }
  if (const History* history = job_.queue.find_history(index))
    blame::on_completed(roster_, job_, index, *history, out_);
  entry.add(std::move(outcome.result));
  decided_.add(index);
}

void Teller::fail(TaskIndex index, const Ballot& ballot) {
  for (const Vote& vote : ballot.votes()) useless_[vote.worker].add(index);
  entries_[{}].add(ballot.failure());
  decided_.add(index);
}

void Teller::close(ResultLog& results, LinkId reporter) {
  for (const auto& [name, tasks] : useless_) {
    if (const Worker* worker = roster_.find(name))
      Roster::send_settled(*worker, job_.id, tasks, out_);
  }
  if (touched_.empty()) return;
  job_.queue.finish(decided_);
  job_.queue.mark_balloted(touched_, job_.ballots.tasks());
  copies::end_losers(roster_, reporter, job_, decided_, out_);
  for (auto& [authors, entry] : entries_) {
    entry.job = job_.id;
    entry.authors = authors;
    entry.patience = entry.liars.empty() ? job_.patience() : Duration();
    results.add(std::move(entry));
  }
  roster_.changed.insert(job_.id);
  roster_.fresh.insert(job_.id);
}

}  // namespace p2hp::dispatcher
