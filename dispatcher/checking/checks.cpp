#include "dispatcher/checking/checks.hpp"

#include <algorithm>

#include "dispatcher/checking/teller.hpp"
#include "dispatcher/policies/fit.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::dispatcher::checks {
namespace {

// A PC's first results are all checked, and then ever fewer.
constexpr std::uint64_t first_results = 10;
constexpr std::uint64_t rarest_check = 20;

/// How long, beyond the length of a task, a check is kept for a PC that is better believed.
constexpr Duration wait_for_believed = 2s;
/// Longer than a worker takes to come back after losing its link.
constexpr Duration wait_for_volunteers = 10s;

constexpr std::size_t most_ballot_bytes = 64 * limits::mebibyte;
/// So that one job's ballots cannot stop another job.
constexpr std::size_t bytes_for_any_job = 256 * limits::kibibyte;
constexpr std::uint64_t tasks_passed_over = 64;

bool draws_check(std::mt19937_64& random, std::uint64_t agreed) {
  const std::uint64_t lots = std::clamp(agreed, first_results, first_results * rarest_check);
  return random() % lots < first_results;
}

bool is_kept_for_believed(const Roster& roster, const Job& job, const Ballot& ballot) {
  return roster.now < ballot.changed + wait_for_believed + job.timing.expected({}) &&
         job.jury.believed.can_advance(ballot);
}

/// A result that is only spot-checked does not wait for a PC that rests.
bool is_stranded(const Job& job, const Ballot& ballot) {
  const wire::Checking& rule = job.checking();
  const bool is_disputed = ballot.state() == Ballot::State::needs_vote &&
                           ballot.votes().size() >= std::max(2U, rule.agree());
  if (is_disputed) return !job.jury.present.can_advance(ballot);
  return !needs_agreement(rule) && !job.jury.awake.can_advance(ballot);
}

void review(Roster& roster, Job& job, Teller& teller) {
  // Votes on tasks that have gone to another domain are kept in case they come back.
  if (roster.ballot_bytes >= most_ballot_bytes)
    teller.discard(job.ballots.tasks() - job.queue.granted() - job.queue.ungranted());
  RangeSet(job.ballots.tasks()).for_each([&](TaskIndex index) {
    const bool waits = is_stranded(job, *job.ballots.find(index)) && !job.queue.is_under_way(index);
    if (job.ballots.note_stranded(roster.now, index, waits) >= wait_for_volunteers &&
        job.queue.is_open(index)) {
      teller.give_up(index);
    }
  });
}

}  // namespace

bool is_provisional(Roster& roster, const Worker& worker, const Job& job, TaskIndex index) {
  const wire::Checking& rule = job.checking();
  const wire::Standing& standing = worker.standing();
  if (!is_sampled(rule) || job.ballots.find(index) != nullptr) return true;
  if (standing.trust() == wire::TRUSTED) return false;
  if (!needs_agreement(rule) && (standing.trust() != wire::OPEN || are_skipped(worker, job)))
    return false;
  return draws_check(roster.random, standing.agreed());
}

bool are_skipped(const Worker& worker, const Job& job) {
  const wire::Checking& rule = job.checking();
  const wire::Standing& standing = worker.standing();
  return is_checked(rule) && !needs_agreement(rule) && standing.trust() == wire::OPEN &&
         (!job.jury.awake.has_other_than(standing.volunteer()) ||
          job.jury.awake.lacks_validator(rule));
}

bool shares_checkpoints(const Worker& worker, const Job& job) {
  return !needs_agreement(job.checking()) &&
         (!job.checking().repeatable() || worker.standing().trust() != wire::OPEN);
}

bool may_take(const Worker& worker, const Job& job, TaskIndex index) {
  const Ballot* const ballot = job.ballots.find(index);
  if (ballot == nullptr) return true;
  const Holding* const holding = worker.holding_of(job.id);
  if (holding != nullptr && holding->tasks().contains(index)) return false;
  if (ballot->state() == Ballot::State::needs_comparison)
    return worker.standing().trust() == wire::TRUSTED;
  return ballot->vote_of(voter_for(worker.standing(), job.checking())) == nullptr;
}

RangeSet choose(const Roster& roster, const Worker& worker, const Job& job, std::uint64_t count) {
  const wire::Standing& standing = worker.standing();
  RangeSet open = job.queue.contested() - job.ballots.voted_by(voter_for(standing, job.checking()));
  open.remove(job.ballots.to_compare());
  if (standing.trust() == wire::TRUSTED) open.add(job.queue.contested() & job.ballots.to_compare());
  const bool yields = standing.trust() == wire::OPEN && is_sampled(job.checking());
  RangeSet chosen;
  open.take_lowest(count + tasks_passed_over).for_each([&](TaskIndex index) {
    if (chosen.size() == count || !may_take(worker, job, index)) return;
    if (!yields || !is_kept_for_believed(roster, job, *job.ballots.find(index))) chosen.add(index);
  });
  return chosen;
}

bool is_backed_up(const Roster& roster, const Job& job) {
  return roster.ballot_bytes >= most_ballot_bytes && job.ballots.bytes() >= bytes_for_any_job;
}

Jury jury_for(const Roster& roster, JobId id, const wire::JobTerms& terms) {
  const auto job = roster.jobs.find(id);
  Jury jury;
  for (const auto& [link, worker] : roster.workers) {
    const bool has_files = job != roster.jobs.end() && roster.has_shared_files(worker, job->second);
    const Holding* const holding = worker.holding_of(id);
    if (fit(terms, worker.heartbeat, has_files) == Fit::no ||
        (holding != nullptr && holding->has_refused)) {
      continue;
    }
    // Until the Datapool has said who it is, it may be just the one that is needed.
    if (!worker.has_standing()) {
      jury.present.add(worker.name, true);
      continue;
    }
    const wire::Standing& standing = worker.standing();
    const bool is_trusted = standing.trust() == wire::TRUSTED;
    const std::string& voter = voter_for(standing, terms.checking());
    jury.present.add(voter, is_trusted);
    if (worker.slots() == 0 || roster.pause_of(worker, id) != nullptr) continue;
    jury.awake.add(voter, is_trusted);
    if (standing.trust() != wire::OPEN) jury.believed.add(voter, is_trusted);
  }
  return jury;
}

/// Volunteers who are never awake together take turns, each with what the others have left.
bool is_stuck(const Job& job) {
  const wire::Checking& rule = job.checking();
  if (!needs_agreement(rule) || job.jury.awake.can_check(rule)) return false;
  if (!job.jury.present.can_check(rule)) return true;
  bool can_advance = job.ballots.empty() || !job.queue.untried().empty();
  job.ballots.tasks().for_each([&](TaskIndex index) {
    can_advance = can_advance || job.jury.awake.can_advance(*job.ballots.find(index));
  });
  return !can_advance;
}

void add_obstacles(const Jury& jury, const wire::Checking& rule, wire::Explanation& answer) {
  if (jury.present.volunteers() == 0) return;
  if (jury.present.lacks_volunteers(rule)) {
    wire::Explanation::Obstacle& obstacle = *answer.add_obstacles();
    obstacle.set_kind(wire::Explanation::Obstacle::VOLUNTEERS);
    obstacle.set_wanted(rule.agree());
    obstacle.set_most(jury.present.volunteers());
  }
  if (jury.present.lacks_validator(rule))
    answer.add_obstacles()->set_kind(wire::Explanation::Obstacle::TRUSTED_WORKER);
}

void review(Roster& roster, ResultLog& results, Outbox& out) {
  for (auto& [id, job] : roster.jobs) {
    if (job.ballots.empty()) continue;
    Teller teller(roster, job, out);
    review(roster, job, teller);
    teller.close(results);
  }
}

}  // namespace p2hp::dispatcher::checks
