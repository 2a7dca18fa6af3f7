#include "dispatcher/policies/preemption.hpp"

#include <algorithm>

#include "dispatcher/policies/matching.hpp"

namespace p2hp::dispatcher::preemption {
namespace {

constexpr Duration least_wait = 2s;
/// A task that is expected to end within this is waited for.
constexpr Duration soon = 3s;
/// From then on a task is safe for twice as long as all the time that it has lost.
constexpr unsigned unprotected_preemptions = 3;
constexpr std::size_t jobs_looked_at = 16;
/// How long a preempted task may take to come back, with its last checkpoint.
constexpr Duration time_to_return = 1min;

struct Victim {
  Worker* worker;
  Job* job;
  TaskIndex index;
  std::uint64_t width;
  Duration age;
  bool ends_soon;
  unsigned preemptions;

  auto key() const { return std::tuple(worker->link, job->id, index); }
  /// The least is the first to go. A group's process cannot run again.
  auto cost() const {
    return std::tuple(!ends_soon, job->is_group(), job->terms().priority(), age, key());
  }
};

/// One look at all who wait. Slots that are about to be free count as theirs already.
class Contest {
 public:
  Contest(Roster& roster, Outbox& out)
      : roster_(roster), out_(out), holders_(roster.shares.with_slots()) {}

  void claim_for(Job& job) {
    cursors_.clear();
    for (std::uint64_t left = job.queue.ready(); left > 0;) {
      const Victim* const victim = next_victim(job);
      if (victim == nullptr) return;
      if (take_slots(job, *victim)) --left;
    }
  }

 private:
  std::int64_t& slots_of(const Account& account) {
    return slots_.try_emplace(&account, account.slots()).first->second;
  }

  void add_slots(const Share& user, std::int64_t slots) {
    slots_of(user) += slots;
    if (user.project != nullptr) slots_of(*user.project) += slots;
  }

  double slots_per_share(const Account& account) {
    return double(slots_of(account)) / double(account.weight);
  }

  /// Whether the holder, after that loss, still has as much for its shares as the job's owner has
  /// after that gain.
  bool can_spare(const Share& holder, std::uint64_t loss, const Job& job, std::uint64_t gain) {
    const Account& giver = holder.against(*job.owner);
    const Account& taker = job.owner->against(holder);
    return (slots_of(giver) - std::int64_t(loss)) * taker.weight >=
           (slots_of(taker) + std::int64_t(gain)) * giver.weight;
  }

  void add_victims(Worker& worker, const Holding& holding, std::vector<Victim>& victims) const {
    if (holding.job.is_gang()) return;  // one slot would cost the work of all its ranks
    for (const auto& [index, run] : holding.runs()) {
      const Duration age = roster_.now - run.started;
      const std::optional<Duration> left = worker.time_left(roster_.now, holding.job, run);
      const bool ends_soon = left ? *left <= soon : age < least_wait;
      const History* const history = holding.job.queue.find_history(index);
      const unsigned preemptions = history == nullptr ? 0 : history->preemptions;
      const bool is_protected = preemptions >= unprotected_preemptions && age < 2 * history->lost;
      if (worker.is_overdue && !holding.job.queue.is_under_way(index))
        continue;  // it will not let go
      if (is_protected && !(left && ends_soon)) continue;
      victims.push_back({&worker, &holding.job, index, run.width, age, ends_soon, preemptions});
    }
  }

  const std::vector<Victim>& victims_of(const Share* user) {
    const auto [entry, is_new] = victims_.try_emplace(user);
    if (!is_new) return entry->second;
    for (const auto& [id, job] : roster_.jobs) {
      if (job.owner != user) continue;
      for (const LinkId link : job.holders) {
        Worker& worker = roster_.workers.at(link);
        add_victims(worker, worker.holdings.at(id), entry->second);
      }
    }
    std::ranges::sort(entry->second, {}, [](const Victim& victim) { return victim.cost(); });
    return entry->second;
  }

  /// A user without any slot may take another's last one: when newly come, or for brief tasks.
  bool has_turn(const Job& job, const Share* holder) {
    const Account& own = job.owner->against(*holder);
    return slots_of(own) == 0 &&
           own.service_at(roster_.now) <= holder->against(*job.owner).service_at(roster_.now);
  }

  /// It has waited a quarter of the time that its deadline left it, beside that of its own work.
  bool is_pressed(const Job& job) const {
    if (job.due() == undated) return false;
    const double rounds =
        1 + double(job.queue.ready()) / double(std::max<std::uint64_t>(roster_.slots, 1));
    const Duration work = scaled(job.timing.expected(Pace()), 2 * rounds);
    const Duration waited = roster_.now - job.ready_since;
    return roster_.clock.reading_at(roster_.now + work + 3 * waited) >= job.due();
  }

  /// `lost` are the slots that the victim's account is about to lose already.
  bool may_take(const Job& job, std::uint64_t width, const Victim& victim, std::uint64_t lost) {
    // A component's order says only what starts next.
    if (victim.job->terms().rank() != job.terms().rank()) return false;
    const Share* const holder = victim.job->owner;
    if (holder == job.owner) {
      if (victim.job->terms().priority() != job.terms().priority())
        return victim.job->terms().priority() < job.terms().priority();
      return victim.job != &job && victim.job->due_of(victim.index) > job.due() && is_pressed(job);
    }
    if (can_spare(*holder, lost + victim.width, job, width)) return true;
    const bool is_brief = job.timing.is_known() &&
                          victim.preemptions + 1 < unprotected_preemptions &&
                          4 * job.timing.expected(victim.worker->pace()) <= victim.age;
    return has_turn(job, holder) && (job.owner->is_newcomer || is_brief || victim.ends_soon);
  }

  bool outranks_own_job(const Job& job) {
    const auto [lowest, is_new] = lowest_priorities_.try_emplace(job.owner, INT32_MAX);
    for (auto other = roster_.jobs.begin(); is_new && other != roster_.jobs.end(); ++other) {
      if (other->second.owner == job.owner && !other->second.holders.empty())
        lowest->second = std::min(lowest->second, other->second.terms().priority());
    }
    return lowest->second < job.terms().priority();
  }

  /// Other users come first, the one with the most slots for its shares before all.
  const Victim* next_victim(const Job& job) {
    std::ranges::sort(holders_, {}, [&](const Share* user) {
      return std::tuple(user == job.owner, -slots_per_share(user->top()), -slots_per_share(*user),
                        -user->service_at(roster_.now));
    });
    for (const Share* user : holders_) {
      const bool is_open = user == job.owner ? outranks_own_job(job) || is_pressed(job)
                                             : can_spare(*user, 1, job, 1) || has_turn(job, user);
      if (!is_open) continue;
      const std::vector<Victim>& victims = victims_of(user);
      for (std::size_t& next = cursors_[user]; next < victims.size();) {
        const Victim& victim = victims[next++];
        if (!taken_.contains(victim.key()) && roster_.admits(*victim.worker, job)) return &victim;
      }
    }
    return nullptr;
  }

  /// The tasks on the first one's worker that must end to make room; none if too few may.
  std::vector<Victim> clearance(const Job& job, std::uint64_t width, const Victim& first) {
    Worker& worker = *first.worker;
    if (!may_take(job, width, first, 0)) return {};
    std::vector<Victim> chosen = {first};
    std::uint64_t room = worker.room() + first.width;
    if (room >= width) return chosen;

    std::vector<Victim> others;
    for (const auto& [id, holding] : worker.holdings) add_victims(worker, holding, others);
    std::ranges::sort(others, {}, [](const Victim& victim) { return victim.cost(); });
    std::map<const Account*, std::uint64_t> lost = {
        {&first.job->owner->against(*job.owner), first.width}};
    for (const Victim& other : others) {
      const Account* const holder = &other.job->owner->against(*job.owner);
      if (other.key() == first.key() || taken_.contains(other.key()) ||
          !may_take(job, width, other, lost[holder])) {
        continue;
      }
      chosen.push_back(other);
      lost[holder] += other.width;
      if ((room += other.width) >= width) return chosen;
    }
    return {};
  }

  bool take_slots(Job& job, const Victim& first) {
    Worker& worker = *first.worker;
    const matching::Choice choice = matching::choose(roster_, worker, job, 1);
    if (choice.tasks.empty()) return false;
    if (choice.width <= worker.room()) return false;  // only brief tasks are in its way
    std::vector<Victim> victims = clearance(job, choice.width, first);
    // Several slots come free together only on a worker that is kept for it.
    const auto ends_soon = [](const Victim& victim) { return victim.ends_soon; };
    const bool comes_by_itself = std::ranges::all_of(victims, ends_soon);
    if (victims.empty() || (comes_by_itself && victims.size() > 1 && worker.reserved_for != job.id))
      return false;

    add_slots(*job.owner, std::int64_t(choice.width));
    for (const Victim& victim : victims) {
      add_slots(*victim.job->owner, -std::int64_t(victim.width));
      taken_.insert(victim.key());
    }
    if (comes_by_itself) return true;
    const bool must_wait = std::erase_if(victims, ends_soon) > 0;
    // What it has queued would take the slot back as soon as the newcomer is done.
    if (worker.demand > worker.watched_slots && worker.next_recall != never)
      Roster::send_recall(worker, worker.unfinished, out_);
    for (const Victim& victim : victims) preempt(victim);
    roster_.unreserve(worker);
    if (must_wait) {
      roster_.reserve(worker, job, roster_.now + soon);
      roster_.wake(worker);
    } else {
      roster_.assign(worker, job, choice.tasks, true, out_);
    }
    return true;
  }

  void preempt(const Victim& victim) {
    const RangeSet task{{victim.index, victim.index + 1}};
    Holding& holding = victim.worker->holdings.at(victim.job->id);
    roster_.preempt(*victim.worker, holding, task, out_);
    History& history = victim.job->queue.history(victim.index);
    ++history.preemptions;
    history.lost += victim.age;
  }

  Roster& roster_;
  Outbox& out_;
  std::vector<Share*> holders_;
  std::map<const Account*, std::int64_t> slots_;
  std::map<const Share*, std::vector<Victim>> victims_;
  std::map<const Share*, std::size_t> cursors_;
  std::map<const Share*, std::int32_t> lowest_priorities_;
  std::set<std::tuple<LinkId, JobId, TaskIndex>> taken_;
};

}  // namespace

void give_up_on_stuck_tasks(Roster& roster, Worker& worker) {
  for (auto& [id, holding] : worker.holdings) {
    if (!holding.preempted.empty() && roster.now >= holding.preempted_at + time_to_return)
      roster.release(worker, holding, RangeSet(holding.preempted));
  }
}

void make_room(Roster& roster, Outbox& out) {
  std::vector<Job*> claimants;
  for (const Share* user : roster.shares.in_turn(roster.now)) {
    auto place = user->waiting.begin();
    for (auto left = std::min(jobs_looked_at, user->waiting.size()); left > 0; --left, ++place) {
      Job& job = roster.jobs.at(place->job);
      if (job.ready_since != never && roster.now >= job.ready_since + least_wait)
        claimants.push_back(&job);
    }
  }
  Contest contest(roster, out);
  for (Job* job : claimants) contest.claim_for(*job);
}

}  // namespace p2hp::dispatcher::preemption
