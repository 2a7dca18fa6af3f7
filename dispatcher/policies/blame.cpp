#include "dispatcher/policies/blame.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "dispatcher/checking/checks.hpp"
#include "dispatcher/policies/fit.hpp"
#include "fdtp/schema/explanation.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::dispatcher::blame {
namespace {

constexpr unsigned most_faults = 3;
/// How long a job that fails on a PC in good standing waits for one that is busy with other jobs.
constexpr Duration patience = 30s;
/// A task looks for its program on so many PCs before that uses its retries.
constexpr unsigned most_free_tries = 64;
constexpr std::uint64_t troubled_tasks_reviewed = 64;
constexpr std::size_t longest_refusal = 300;

bool has_failed_on(const History& history, const Worker& worker) {
  return std::ranges::find(history.failed_on, worker.name) != history.failed_on.end();
}

bool is_patient(const Roster& roster, const Worker& failing, const Job& job) {
  return !failing.reputation.has_succeeded || failing.reputation.faults > 0 ||
         job.failing_since == never || roster.now < job.failing_since + patience;
}

bool is_worth_waiting_for(const Roster& roster, const Worker& worker, const Job& job,
                          bool patient) {
  if (worker.is_overdue || !roster.admits(worker, job)) return false;
  const Holding* const holding = worker.holding_of(job.id);
  return patient || (holding != nullptr && (holding->unfinished() > 0 || holding->has_succeeded));
}

/// In a large domain where every PC fails, looking at them all for each failure would take too
/// long.
bool has_other(const Roster& roster, const Worker& worker, const Job& job, const auto& is_better) {
  const bool patient = is_patient(roster, worker, job);
  const auto will_do = [&](const Worker& other) {
    return other.link != worker.link && is_better(other) &&
           is_worth_waiting_for(roster, other, job, patient);
  };
  if (!job.few_fit.empty()) {
    return std::ranges::any_of(job.few_fit, [&](LinkId link) {
      const auto other = roster.workers.find(link);
      return other != roster.workers.end() && will_do(other->second);
    });
  }
  constexpr std::size_t most_looked_at = 256;
  auto next = roster.workers.upper_bound(worker.link);
  for (auto left = std::min(most_looked_at, roster.workers.size()); left > 0; --left, ++next) {
    if (next == roster.workers.end()) next = roster.workers.begin();
    if (will_do(next->second)) return true;
  }
  return false;
}

std::uint64_t most_memory_for(const Roster& roster, const Job& job) {
  std::uint64_t most = 0;
  for (const auto& [link, worker] : roster.workers) {
    const std::uint64_t memory = offered_memory(worker.heartbeat);
    if (memory > most && roster.suits(worker, job)) most = memory;
  }
  return most;
}

/// False if no PC has more than the task had.
bool raise_memory(const Roster& roster, const Worker& worker, const Holding& holding,
                  History& history, const wire::Result& result) {
  const Job& job = holding.job;
  const auto raised = holding.raised_memory.find(result.index());
  std::uint64_t had =
      raised != holding.raised_memory.end() ? raised->second : job.needs().memory_bytes();
  if (had == 0) {
    const std::uint64_t per_slot = offered_memory(worker.heartbeat) /
                                   std::max<std::uint64_t>(1, usual_slots(worker.heartbeat));
    had = std::max(per_slot, result.peak_memory_bytes());
  }
  const std::uint64_t most =
      std::max(most_memory_for(roster, job), offered_memory(worker.heartbeat));
  if (had == 0 || had >= most) return false;
  history.memory_bytes = std::max(history.memory_bytes, had + std::min(had, most - had));
  return true;
}

void convict(Roster& roster, Worker& worker, Holding& holding, Outbox& out) {
  const std::string reason = "it failed tasks that other PCs completed";
  // After a pause, one more fault is enough.
  if (++holding.faults >= most_faults) {
    holding.faults = most_faults - 1;
    bar(roster, worker, holding, reason, out);
  }
  Reputation& reputation = worker.reputation;
  if (!reputation.has_failed) return;  // it has completed something since
  if (reputation.faults++ == 0) reputation.first_fault = holding.job.id;
  if (reputation.faults < most_faults || reputation.first_fault == holding.job.id) return;
  if (!reputation.set_aside.holds(roster.now))
    out.log(LogLevel::warning, fmt::format("sets {} aside: {}", worker.name, reason));
  reputation.set_aside.begin(roster.now, reason);
}

/// Calls `then` with each PC that was still under suspicion for the task.
void lift_suspicions(Roster& roster, JobId job, TaskIndex index, const History& history,
                     const auto& then) {
  for (const std::string& name : history.tried) {
    Worker* const worker = roster.find(name);
    Holding* const holding = worker == nullptr ? nullptr : worker->holding_of(job);
    if (holding == nullptr || !holding->suspect.contains(index)) continue;
    holding->suspect.remove(index);
    roster.woken.insert(worker->link);
    then(*worker, *holding);
  }
}

/// Failures on PCs that have since been found at fault use no retry.
bool has_retries_left(Roster& roster, const Job& job, const History& history) {
  const auto counts = [&](const std::string& name) {
    const Worker* const worker = roster.find(name);
    return worker == nullptr || roster.pause_of(*worker, job.id) == nullptr;
  };
  return std::ranges::count_if(history.failed_on, counts) <= job.spec().retries();
}

/// The word of one PC that may be broken does not fail a task which another could try.
bool needs_second_opinion(const Roster& roster, const Worker& worker, const Holding& holding,
                          TaskIndex index, const History& history) {
  const Job& job = holding.job;
  if (job.twins.contains(index)) return !is_trusted(worker, job.id);
  const bool is_doubtful =
      worker.reputation.has_failed || (!holding.has_succeeded && job.queue.granted().size() > 1);
  const auto is_untried = [&](const Worker& other) {
    return !has_failed_on(history, other) && checks::may_take(other, job, index);
  };
  return is_doubtful &&
         std::ranges::count(history.failed_on, worker.name) == std::ssize(history.failed_on) &&
         has_other(roster, worker, job, is_untried);
}

/// Where one volunteer's word does not complete a task, it does not fail it either. One that has
/// really expired is found so by the queue.
bool needs_witness(const Roster& roster, const Worker& worker, const Job& job,
                   const wire::Result& result, const History& history) {
  const wire::Standing& standing = worker.standing();
  const auto is_colleague = [&](const std::string& name) {
    return roster.reputations.at(name).standing.volunteer() == standing.volunteer();
  };
  const auto could_witness = [&](const Worker& other) {
    return !is_colleague(other.name) && checks::may_take(other, job, result.index()) &&
           other.width_of(job, &history) <= other.slots();
  };
  return (needs_agreement(job.checking()) || job.ballots.find(result.index()) != nullptr) &&
         standing.trust() != wire::TRUSTED && history.tries <= most_free_tries &&
         std::ranges::all_of(history.tried, is_colleague) &&
         has_other(roster, worker, job, could_witness);
}

bool gets_another_try(Roster& roster, Worker& worker, Holding& holding, const wire::Result& result,
                      History& history, Outbox& out) {
  Job& job = holding.job;
  switch (result.cause()) {
    case wire::Result::PERMANENT:
    case wire::Result::EXPIRED:
      return false;
    case wire::Result::OUT_OF_MEMORY:
      return raise_memory(roster, worker, holding, history, result);
    case wire::Result::NO_PROGRAM:
      if (history.tries > most_free_tries ||
          !has_other(roster, worker, job, [](const Worker&) { return true; })) {
        break;
      }
      bar(roster, worker, holding, "it lacks the job's program", out);
      return true;
    default:
      break;
  }
  history.failed_on.push_back(worker.name);
  holding.suspect.add(result.index());
  const bool again = has_retries_left(roster, job, history) ||
                     needs_second_opinion(roster, worker, holding, result.index(), history);
  // A PC that is only slow, or short of room or of a program, is still good for other jobs.
  if (result.cause() == wire::Result::FAULT) worker.reputation.has_failed = true;
  return again;
}

}  // namespace

void on_success(Worker& worker, Holding& holding) {
  holding.job.failing_since = never;
  holding.has_succeeded = true;
  holding.suspect = {};
  holding.faults = 0;
  holding.has_refused = false;
  holding.bar.relent();
  worker.reputation.has_succeeded = true;
  worker.reputation.has_failed = false;
  worker.reputation.faults = 0;
  worker.reputation.set_aside.relent();
}

void on_completed(Roster& roster, Job& job, TaskIndex index, const History& history, Outbox& out) {
  lift_suspicions(roster, job.id, index, history,
                  [&](Worker& worker, Holding& holding) { convict(roster, worker, holding, out); });
}

bool on_failure(Roster& roster, Worker& worker, Holding& holding, wire::Result& result,
                Outbox& out) {
  Job& job = holding.job;
  job.has_had_failures = true;
  job.failing_since = std::min(job.failing_since, roster.now);
  History& history = job.queue.history(result.index());
  history.tried.insert(worker.name);
  ++history.tries;
  if (gets_another_try(roster, worker, holding, result, history, out)) return false;
  if (needs_witness(roster, worker, job, result, history)) {
    if (!has_failed_on(history, worker)) history.failed_on.push_back(worker.name);
    return false;
  }

  lift_suspicions(roster, job.id, result.index(), history, [](Worker&, Holding&) {});
  result.set_tries(history.tries);
  result.clear_workers();
  for (const std::string& name : history.tried) {
    if (result.workers_size() < most_explained) result.add_workers(name);
  }
  return true;
}

void bar(Roster& roster, Worker& worker, Holding& holding, const std::string& reason, Outbox& out) {
  if (holding.bar.holds(roster.now)) return;
  out.log(LogLevel::warning,
          fmt::format("keeps {} from job {}: {}", worker.name, number(holding.job.id), reason));
  holding.bar.begin(roster.now, reason);
  holding.job.has_been_barred = true;
}

void on_refusal(Roster& roster, Worker& worker, Holding& holding, const std::string& reason,
                Outbox& out) {
  holding.has_refused = true;
  bar(roster, worker, holding,
      "it refuses the job: " + printable(reason.substr(0, longest_refusal)), out);
}

void forget_refusals(Worker& worker) {
  for (auto& [id, holding] : worker.holdings) {
    if (std::exchange(holding.has_refused, false)) holding.bar.lift();
  }
}

bool is_sound(const Worker& worker, JobId job) {
  const Holding* const holding = worker.holding_of(job);
  return worker.reputation.faults == 0 &&
         (holding == nullptr || (holding->suspect.empty() && holding->faults == 0));
}

bool is_trusted(const Worker& worker, JobId job) {
  const Holding* const holding = worker.holding_of(job);
  return holding != nullptr && holding->has_succeeded && holding->faults == 0;
}

bool awaits_verdict(const Roster& roster, const Worker& worker, const Job& job) {
  const Holding* const holding = worker.holding_of(job.id);
  return holding != nullptr && holding->suspect.size() + holding->faults >= most_faults &&
         has_other(roster, worker, job,
                   [&](const Worker& other) { return is_sound(other, job.id); });
}

bool may_retry_on(const Roster& roster, const Worker& worker, const Job& job, TaskIndex index,
                  const History& history) {
  // A PC that has failed only this task is a better judge than one that fails whatever it gets.
  const auto rank = [&](const Worker& pc) {
    if (pc.width_of(job, &history) > pc.slots() || !checks::may_take(pc, job, index)) return 4;
    if (has_failed_on(history, pc)) return is_trusted(pc, job.id) ? 2 : 3;
    return is_sound(pc, job.id) ? 0 : 1;
  };
  const int own = rank(worker);
  return own == 0 ||
         (own < 4 &&
          !has_other(roster, worker, job, [&](const Worker& other) { return rank(other) < own; }));
}

void review(Roster& roster) {
  for (auto& entry : roster.jobs) {
    Job& job = entry.second;
    if (!job.has_had_failures) continue;
    for (const LinkId link : job.holders) {
      RangeSet& suspect = roster.workers.at(link).holdings.at(job.id).suspect;
      if (!suspect.empty()) suspect = suspect & job.queue.granted();
    }
    std::optional<std::uint64_t> most;
    job.queue.first_troubled(troubled_tasks_reviewed).for_each([&](TaskIndex index) {
      std::uint64_t& memory = job.queue.history(index).memory_bytes;
      if (memory > 0 && !most) most = most_memory_for(roster, job);
      if (most > 0) memory = std::min(memory, *most);
    });
  }
}

}  // namespace p2hp::dispatcher::blame
