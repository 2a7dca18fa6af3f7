#include "dispatcher/policies/copies.hpp"

#include <algorithm>

#include "dispatcher/checking/checks.hpp"
#include "dispatcher/policies/blame.hpp"
#include "dispatcher/policies/matching.hpp"

namespace p2hp::dispatcher::copies {
namespace {

/// A copy must promise to end so much sooner, both in all and as a part of its own length.
constexpr Duration least_gain = 1s;
constexpr double margin = 1.25;
constexpr std::size_t idle_pcs_looked_at = 64;

bool has_stalled(Instant now, const Job& job, Instant last_progress) {
  return job.timing.is_known() && now - last_progress >= job.timing.overdue_after();
}

/// Whether a PC of that pace, starting now, would finish well before the run does.
bool is_outrun(Instant now, const Worker& slow, const Job& job, const Run& run, const Pace& pace) {
  const Duration age = now - run.started;
  const std::optional<Duration> by_progress = run.length_by_progress();
  const Duration expected = job.timing.expected(slow.pace());
  // Past its expected length, or without one, it is taken to be half way.
  const Duration length = by_progress.value_or(age < expected ? expected : 2 * age);
  const Duration left = by_progress ? scaled(length, 1 - run.progress) : length - age;
  Duration elsewhere = scaled(length, pace.slowness() / slow.pace().slowness());
  if (by_progress && job.timing.is_known() && !slow.pace().is_known())
    elsewhere = job.timing.at_most(pace);
  return left >= scaled(elsewhere, margin) + least_gain;
}

class Copier {
 public:
  Copier(Roster& roster, Outbox& out) : roster_(roster), out_(out) {}

  void relieve(Worker& slow, Holding& holding) {
    Job& job = holding.job;
    if (holding.unfinished() == 0 || job.is_group() || job.terms().on_hold() ||
        roster_.has_expired(job))
      return;
    if (slow.rests()) return copy_stuck(slow, job, without_checkpoints(holding));
    if (slow.is_overdue) return copy_stuck(slow, job, holding.unfinished_tasks());
    for (const auto& [index, run] : holding.runs()) {
      const RangeSet task{{index, index + 1}};
      if (has_stalled(roster_.now, job, run.advanced) || endangers_deadline(job, index, run)) {
        copy_stuck(slow, job, task);
      } else if (may_outrun(slow, job, run) && !single(job, task).empty()) {
        Worker* const idle = idle_worker_for(slow, job, index);
        if (idle != nullptr && is_outrun(roster_.now, slow, job, run, idle->pace()))
          copy(slow, *idle, job, task);
      }
    }
  }

 private:
  /// It takes longer than any other has, and waiting until it counts as stuck would leave a copy
  /// too little time.
  bool endangers_deadline(const Job& job, TaskIndex index, const Run& run) const {
    const std::int64_t due = job.due_of(index);
    if (due == undated || !job.timing.is_known()) return false;
    const Duration usual = job.timing.at_most(Pace());
    const Instant stuck = run.advanced + job.timing.overdue_after();
    return roster_.now - run.advanced >= usual + least_gain &&
           roster_.clock.reading_at(stuck + usual) > due;
  }

  bool may_outrun(const Worker& slow, const Job& job, const Run& run) const {
    return !roster_.idle.empty() &&
           is_outrun(roster_.now, slow, job, run,
                     roster_.workers.at(roster_.idle.begin()->second).pace());
  }

  /// The others come back soon, with checkpoints that a copy would lack.
  static RangeSet without_checkpoints(const Holding& holding) {
    if (!holding.job.spec().checkpoints().empty()) return {};
    RangeSet tasks = holding.unfinished_tasks();
    for (const auto& [index, run] : holding.runs()) {
      const History* const history = holding.job.queue.find_history(index);
      if (history != nullptr && history->checkpoint) tasks.remove(index);
    }
    return tasks;
  }

  static RangeSet single(const Job& job, const RangeSet& tasks) {
    RangeSet found = job.queue.copyable(tasks);
    for (const Range range : found.ranges()) {
      const auto end = job.twins.lower_bound(range.end);
      for (auto twins = job.twins.lower_bound(range.first); twins != end; ++twins)
        found.remove(twins->first);
    }
    return found;
  }

  bool suits(const Worker& idle, const Job& job, TaskIndex index) {
    const History* const history = job.queue.find_history(index);
    const Holding* const holding = idle.holding_of(job.id);
    if (idle.is_overdue || idle.width_of(job, history) > idle.free_slots() ||
        (holding != nullptr && holding->tasks().contains(index)) || !roster_.admits(idle, job) ||
        !checks::may_take(idle, job, index)) {
      return false;
    }
    const bool is_new_to_it = history == nullptr || !history->tried.contains(idle.name);
    return (blame::is_trusted(idle, job.id) || (is_new_to_it && blame::is_sound(idle, job.id))) &&
           !matching::has_work_for(roster_, idle);
  }

  /// The fastest.
  Worker* idle_worker_for(const Worker& slow, const Job& job, TaskIndex index) {
    for (const LinkId link : job.few_fit) {
      const auto fit = roster_.workers.find(link);
      if (fit != roster_.workers.end() && link != slow.link && suits(fit->second, job, index))
        return &fit->second;
    }
    auto seat = roster_.idle.begin();
    for (auto left = std::min(idle_pcs_looked_at, roster_.idle.size()); left > 0; --left, ++seat) {
      Worker& idle = roster_.workers.at(seat->second);
      if (idle.link != slow.link && suits(idle, job, index)) return &idle;
    }
    return nullptr;
  }

  void copy_stuck(const Worker& slow, Job& job, const RangeSet& tasks) {
    for (RangeSet left = single(job, tasks); !left.empty();) {
      Worker* const idle = idle_worker_for(slow, job, left.lowest());
      if (idle == nullptr) return offer_elsewhere(slow, job, left);
      // A task that has run out of memory may be wider than the others.
      RangeSet taken = left.take_lowest(1);
      for (std::uint64_t more = job.timing.depth() - 1;
           more > 0 && !left.empty() && job.queue.find_history(left.lowest()) == nullptr &&
           checks::may_take(*idle, job, left.lowest());
           --more) {
        taken.add(left.take_lowest(1));
      }
      copy(slow, *idle, job, taken);
    }
  }

  /// A task that has ended on this PC before is only long. Sent from domain to domain, it would
  /// never use its retries up.
  static void offer_elsewhere(const Worker& slow, Job& job, const RangeSet& tasks) {
    RangeSet offered;
    tasks.for_each([&](TaskIndex index) {
      const History* const history = job.queue.find_history(index);
      if (history == nullptr || !history->tried.contains(slow.name)) offered.add(index);
    });
    job.queue.offer_overdue(offered);
  }

  void copy(const Worker& slow, Worker& idle, Job& job, const RangeSet& tasks) {
    tasks.for_each([&](TaskIndex index) { job.twins[index] = {slow.link, idle.link}; });
    roster_.assign(idle, job, tasks, false, out_);
  }

  Roster& roster_;
  Outbox& out_;
};

/// Copies of brief tasks end soon enough by themselves.
void give_way(Roster& roster, Job& job, Outbox& out) {
  for (auto next = job.twins.begin(); next != job.twins.end();) {
    const auto [index, twins] = *next++;
    Worker& worker = roster.workers.at(twins.copy);
    Holding& holding = worker.holdings.at(job.id);
    if (!holding.runs().contains(index) || !matching::has_work_for(roster, worker)) continue;
    const RangeSet task{{index, index + 1}};
    Roster::send_preempt(worker, job.id, task, true, out);
    roster.release(worker, holding, task);
    roster.tally(worker);
    matching::feed(roster, worker, out);
  }
}

}  // namespace

void give_way(Roster& roster, Outbox& out) {
  for (auto& [id, job] : roster.jobs) give_way(roster, job, out);
}

bool is_overdue(Instant now, const Worker& worker) {
  return worker.unfinished > 0 && !worker.rests() &&
         std::ranges::all_of(worker.holdings, [&](const auto& held) {
           return held.second.unfinished() == 0 ||
                  has_stalled(now, held.second.job, worker.last_progress);
         });
}

void relieve_the_slow(Roster& roster, Outbox& out) {
  if (roster.idle.empty() && roster.owing.empty()) return;
  Copier copier(roster, out);
  for (auto& [link, worker] : roster.workers) {
    for (auto& [id, holding] : worker.holdings) copier.relieve(worker, holding);
  }
}

void pair_up(Roster& roster, const Worker& worker, Job& job, const RangeSet& tasks) {
  RangeSet doubled = job.queue.copyable(tasks);
  for (auto next = job.holders.begin(); next != job.holders.end() && !doubled.empty(); ++next) {
    const LinkId link = *next;
    if (link == worker.link) continue;
    const Holding& other = roster.workers.at(link).holdings.at(job.id);
    if ((other.tasks() & doubled).empty()) continue;
    doubled.take(other.unfinished_tasks()).for_each([&](TaskIndex index) {
      job.twins.try_emplace(index, Twins{worker.link, link});
    });
  }
}

/// A loser keeps its slot until its worker gives it back, which one that is stuck never does.
void end_losers(Roster& roster, LinkId winner, Job& job, const RangeSet& tasks, Outbox& out) {
  if (job.twins.empty()) return;
  std::map<LinkId, RangeSet> losers;
  tasks.for_each([&](TaskIndex index) {
    const auto entry = job.twins.extract(index);
    if (entry.empty()) return;
    for (const LinkId link : {entry.mapped().original, entry.mapped().copy}) {
      if (link != winner) losers[link].add(index);
    }
  });
  for (const auto& [link, lost] : losers) {
    Worker& loser = roster.workers.at(link);
    const auto& runs = loser.holdings.at(job.id).runs();
    if (const auto run = runs.find(lost.lowest()); run != runs.end() && !loser.rests())
      job.timing.learn_from_loser(roster.now - run->second.started, loser.reputation.pace);
    Roster::send_preempt(loser, job.id, lost, true, out);
    roster.tally(loser);
  }
}

}  // namespace p2hp::dispatcher::copies
