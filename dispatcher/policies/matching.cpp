#include "dispatcher/policies/matching.hpp"

#include <algorithm>

#include "dispatcher/checking/checks.hpp"
#include "dispatcher/policies/blame.hpp"
#include "dispatcher/policies/gangs.hpp"
#include "dispatcher/policies/groups.hpp"

namespace p2hp::dispatcher::matching {
namespace {

/// How long a job whose inputs are on their way keeps its owner's later jobs from a slot.
constexpr Duration time_for_inputs = 1s;
constexpr std::size_t most_reservations = 16;

// How far each search goes.
constexpr std::uint64_t tasks_looked_at = 64;
constexpr std::size_t holders_looked_at = 256;
constexpr std::size_t fast_pcs_looked_at = 32;

/// When a worker should have room for a wide task, and how many slots will be left over then.
struct Opening {
  Instant when = never;
  std::uint64_t spare = 0;
};

/// A task of unknown length is taken to be half way, and is counted on last.
Opening opening_on(Instant now, const Worker& worker, std::uint64_t width) {
  std::vector<std::tuple<bool, Duration, std::uint64_t>> ends;
  for (const auto& [id, holding] : worker.holdings) {
    for (const auto& [index, run] : holding.runs()) {
      const std::optional<Duration> left = worker.time_left(now, holding.job, run);
      ends.emplace_back(!left, left.value_or(now - run.started), run.width);
    }
  }
  std::ranges::sort(ends);
  std::uint64_t room = worker.room();
  Duration wait{};
  for (auto end = ends.begin(); end != ends.end() && room < width; ++end) {
    wait = std::max(wait, std::get<Duration>(*end));
    room += std::get<std::uint64_t>(*end);
  }
  return {now + wait, room - std::min(room, width)};
}

/// A job empties no more workers than it has tasks, and those that will have room soonest.
Opening reserve(Roster& roster, Worker& worker, Job& job, std::uint64_t width) {
  const Opening opening = opening_on(roster.now, worker, width);
  if (job.reservations.size() >= std::min<std::uint64_t>(most_reservations, job.queue.ready())) {
    const auto latest = std::ranges::max_element(job.reservations, {},
                                                 [](const auto& held) { return held.second; });
    if (latest->second <= opening.when + heartbeat_interval) return {};
    roster.woken.insert(latest->first);
    roster.unreserve(roster.workers.at(latest->first));
  }
  roster.reserve(worker, job, opening.when);
  return opening;
}

bool fits_before(Instant now, const Opening& opening, const Worker& worker, const Job& job,
                 std::uint64_t width) {
  Duration longest = job.timing.is_known() ? job.timing.at_most(worker.pace()) : Duration::max();
  if (job.needs().time_millis() > 0)
    longest = std::min(longest, time_of(1000 * job.needs().time_millis()));
  return width <= opening.spare || longest <= opening.when - now;
}

/// What is due before the reading that this returns is left to a faster PC.
std::int64_t earliest_due_for(const Roster& roster, const Worker& worker, const Job& job) {
  const std::int64_t due = job.due();
  if (due == undated || !job.timing.is_known()) return INT64_MIN;
  const std::int64_t done =
      roster.clock.reading_at(roster.now + job.timing.expected(worker.pace()));
  auto seat = roster.by_pace.begin();
  for (std::size_t left = fast_pcs_looked_at;
       done > due && left > 0 && seat->first < worker.seat.first; --left, ++seat) {
    const Worker& faster = roster.workers.at(seat->second);
    if (faster.is_overdue || !roster.admits(faster, job)) continue;
    const Instant start = opening_on(roster.now, faster, faster.width_of(job)).when;
    if (roster.clock.reading_at(start + job.timing.expected(faster.pace())) <= due) return done;
  }
  return INT64_MIN;
}

Choice choose_troubled(const Roster& roster, const Worker& worker, Job& job, std::uint64_t count) {
  Choice choice;
  job.queue.first_troubled(tasks_looked_at).for_each([&](TaskIndex index) {
    if (choice.tasks.size() == count) return;
    const History& history = job.queue.history(index);
    const std::uint64_t width = worker.width_of(job, &history);
    if (!choice.tasks.empty() && width != choice.width) return;
    if (!blame::may_retry_on(roster, worker, job, index, history)) return;
    choice.tasks.add(index);
    choice.width = width;
  });
  return choice;
}

/// Tasks whose files are on this worker, or else on no other.
RangeSet choose_near(const Worker& worker, Job& job, std::uint64_t count) {
  if (const auto near = job.near.find(worker.link); near != job.near.end()) {
    RangeSet tasks = near->second & job.queue.untried();
    if (!tasks.empty()) return tasks.take_lowest(count);
  }
  return (job.queue.first_untried(count + tasks_looked_at) - job.near_any).take_lowest(count);
}

/// How many tasks the worker should get at once.
std::uint64_t portion(const Roster& roster, const Worker& worker, const Job& job,
                      std::uint64_t width, bool is_contested) {
  const std::uint64_t depth = job.timing.depth(worker.round_trip());
  const auto spare = static_cast<std::uint64_t>(
      std::max<std::int64_t>(0, std::int64_t(worker.slots()) * parts_per_slot - worker.parts));
  std::uint64_t count = worker.free_slots() / width;
  if (job.queue.owed() == 0)
    count = std::max({count, spare * depth / parts_per_slot / width, std::uint64_t{1}});
  // A slot at a time, so that the next may go to another user.
  if (is_contested) count = std::min(count, depth);
  // No more than its share, so that the end of a job is spread over all.
  const std::uint64_t places = std::max<std::uint64_t>(1, job.places.value_or(roster.slots));
  return std::min(count, (job.queue.ready() * (worker.slots() / width) + places - 1) / places);
}

/// Offers a worker one job after another until it takes some tasks.
class Round {
 public:
  Round(Roster& roster, Worker& worker, bool is_contested, Outbox& out)
      : roster_(roster), worker_(worker), is_contested_(is_contested), out_(out) {}

  bool offer(const Share& user) {
    for (auto next = user.waiting.begin(); next != user.waiting.end();) {
      Job& job = roster_.jobs.at(next++->job);
      if (job.is_gang() || !roster_.admits(worker_, job)) continue;
      if (job.queue.ready() > 0) {
        if (offer(job)) return true;
      } else if (next != user.waiting.end() && roster_.now < job.starved_since + time_for_inputs) {
        roster_.woken.insert(worker_.link);
        return false;
      }
    }
    return false;
  }

 private:
  bool offer(Job& job) {
    Choice choice = choose(roster_, worker_, job, 1);
    if (choice.tasks.empty()) return false;
    if (choice.width > worker_.room()) {
      if (!worker_.reserved_for) opening_ = reserve(roster_, worker_, job, choice.width);
      return false;
    }
    std::uint64_t count = portion(roster_, worker_, job, choice.width, is_contested_);
    if (worker_.reserved_for) {
      if (choice.width > worker_.free_slots() ||
          !fits_before(roster_.now, opening_, worker_, job, choice.width)) {
        return false;
      }
      count = std::min(count, job.timing.depth());
    }
    if (count == 0) return false;
    if (count > 1) choice = choose(roster_, worker_, job, count);
    if (choice.width != worker_.width_of(job)) choice.tasks = choice.tasks.take_lowest(1);
    const bool urgent =
        worker_.reserved_for || job.is_group() || job.queue.soonest_due() != undated;
    roster_.assign(worker_, job, choice.tasks, urgent, out_);
    return true;
  }

  Roster& roster_;
  Worker& worker_;
  bool is_contested_;
  Outbox& out_;
  Opening opening_;  // once the worker is reserved
};

bool is_ready(const Job& job) {
  return job.ready_since != never;
}

/// Fills a busy worker's queue. With several users that takes a portion for each slot.
void top_up(Roster& roster, Worker& worker, Outbox& out) {
  if (!roster.shallow.contains(worker.seat)) return;
  while (feed(roster, worker, out) && roster.shares.in_turn(roster.now).size() > 1 &&
         worker.parts + parts_per_slot <= std::int64_t(worker.slots()) * parts_per_slot) {
  }
}

/// The idle workers that hold the job's inputs, the best first.
std::vector<Worker*> idle_holders(Roster& roster, const Job& job) {
  std::vector<Worker*> found;
  const auto add = [&](const auto& links) {
    const std::ptrdiff_t earlier = std::ssize(found);
    for (const LinkId link : links) {
      const auto worker = roster.workers.find(link);
      if (worker != roster.workers.end() && worker->second.free_slots() > 0)
        found.push_back(&worker->second);
    }
    std::ranges::sort(found.begin() + earlier, found.end(), {},
                      [](const Worker* worker) { return worker->seat; });
  };
  std::vector<LinkId> near;
  for (const auto& [link, tasks] : job.near) near.push_back(link);
  add(near);
  for (const Mark file : job.shared_files) add(roster.locality.holders(file, holders_looked_at));
  return found;
}

/// Workers with a task's own files take only such tasks first, so that each finds its own.
void offer_to_holders(Roster& roster, Job& job, Outbox& out) {
  const std::vector<Worker*> holders = idle_holders(roster, job);
  const auto has_own = [&](const Worker& worker) {
    const auto near = job.near.find(worker.link);
    return near != job.near.end() && !(near->second & job.queue.untried()).empty();
  };
  for (Worker* worker : holders) {
    while (worker->free_slots() > 0 && has_own(*worker) && feed(roster, *worker, out)) continue;
  }
  for (Worker* worker : holders) {
    while (worker->free_slots() > 0 && is_ready(job) && feed(roster, *worker, out)) continue;
  }
}

/// Calls `serve` with each worker of the group that the job admits, while it has tasks.
void for_each_admitted(Roster& roster, const Job& job, const std::set<Worker::Seat>& group,
                       const auto& serve) {
  const auto visit = [&](Worker& worker) {
    if (roster.admits(worker, job)) serve(worker);
  };
  if (!job.few_fit.empty() && job.few_fit.size() < group.size()) {
    for (auto next = job.few_fit.begin(); next != job.few_fit.end() && is_ready(job); ++next) {
      const auto worker = roster.workers.find(*next);
      if (worker != roster.workers.end() && group.contains(worker->second.seat))
        visit(worker->second);
    }
    return;
  }
  for (auto next = group.begin(); next != group.end() && is_ready(job);) {
    visit(roster.workers.at(next++->second));  // serving it may take it out of the group
  }
}

void offer_to_idle(Roster& roster, Job& job, Outbox& out) {
  if (roster.idle.empty()) return;
  if (job.due() == undated) offer_to_holders(roster, job, out);
  for (bool fed = true; fed && is_ready(job);) {
    fed = false;
    for_each_admitted(roster, job, roster.idle,
                      [&](Worker& worker) { fed = feed(roster, worker, out) || fed; });
  }
}

}  // namespace

Choice choose(Roster& roster, const Worker& worker, Job& job, std::uint64_t count) {
  if (job.is_gang()) {
    if (!roster.awaited.contains(worker.link)) return {};
    const RangeSet ranks = groups::choose(worker, job, UINT64_MAX);
    return {ranks, gangs::slots_for(worker, job, ranks.size())};
  }
  if (job.is_group()) return {groups::choose(worker, job, count), worker.width_of(job)};
  if (!job.queue.troubled().empty()) {
    Choice choice = choose_troubled(roster, worker, job, count);
    if (!choice.tasks.empty()) return choice;
  }
  if (blame::awaits_verdict(roster, worker, job)) return {};
  if (!job.queue.contested().empty()) {
    Choice choice{checks::choose(roster, worker, job, count), worker.width_of(job)};
    if (!choice.tasks.empty()) return choice;
  }
  if (job.queue.untried().empty() || checks::is_backed_up(roster, job)) return {};
  const std::int64_t from = earliest_due_for(roster, worker, job);
  if (job.terms().has_deadline() && job.terms().deadline().due() < from) return {};
  Choice choice{{}, worker.width_of(job)};
  if (!job.near.empty() && job.queue.soonest_due() == undated)
    choice.tasks = choose_near(worker, job, count);
  if (choice.tasks.empty()) choice.tasks = job.queue.most_urgent(count, from);
  return choice;
}

bool feed(Roster& roster, Worker& worker, Outbox& out) {
  roster.unreserve(worker);
  const bool is_contested = roster.shares.in_turn(roster.now).size() > 1;
  if (is_contested) roster.count_use(worker, Roster::BriefTasks::count_by_depth);
  Round round(roster, worker, is_contested, out);
  const bool fed = std::ranges::any_of(roster.shares.in_turn(roster.now),
                                       [&](const Share* user) { return round.offer(*user); });
  if (is_contested) roster.count_use(worker, Roster::BriefTasks::fill_their_slots);
  return fed;
}

bool has_work_for(Roster& roster, const Worker& worker) {
  return std::ranges::any_of(roster.shares.in_turn(roster.now), [&](const Share* user) {
    return std::ranges::any_of(user->waiting, [&](const Precedence& place) {
      Job& job = roster.jobs.at(place.job);
      return roster.admits(worker, job) && !choose(roster, worker, job, 1).tasks.empty();
    });
  });
}

void feed_all(Roster& roster, Outbox& out) {
  const std::set<JobId> fresh = std::exchange(roster.fresh, {});
  for (const JobId id : fresh) offer_to_idle(roster, roster.jobs.at(id), out);

  std::vector<Worker*> woken;
  for (const LinkId link : std::exchange(roster.woken, {}))
    woken.push_back(&roster.workers.at(link));
  for (std::vector<Worker*> hungry = woken; !hungry.empty();) {
    std::erase_if(hungry, [&](Worker* worker) {
      return worker->free_slots() == 0 || !feed(roster, *worker, out);
    });
  }

  for (Worker* worker : woken) top_up(roster, *worker, out);
  for (const JobId id : fresh) {
    for_each_admitted(roster, roster.jobs.at(id), roster.shallow,
                      [&](Worker& worker) { top_up(roster, worker, out); });
  }
}

Instant take_back(Roster& roster, Outbox& out) {
  if (roster.queueing.empty() || (roster.idle.empty() && roster.owing.empty())) return never;
  // Idle workers have been offered all that is ready, so only a job with no more of it can help.
  const auto is_wanted = [&](const Worker& worker, const Holding& holding) {
    const Job& job = holding.job;
    if (holding.unfinished() == 0 || job.is_group()) return false;
    if (job.queue.owed() > 0 || worker.slots() == 0) return true;
    if (job.queue.ready() > 0 || !job.queue.without_input().empty()) return false;
    auto seat = roster.idle.begin();
    for (auto left = std::min(roster.idle.size(), fast_pcs_looked_at); left > 0; --left, ++seat) {
      const Worker& idle = roster.workers.at(seat->second);
      if (idle.width_of(job) <= idle.free_slots() && !idle.reserved_for &&
          roster.admits(idle, job) && checks::may_take(idle, job, holding.tasks().lowest())) {
        return true;
      }
    }
    return false;
  };
  std::size_t wanted = roster.owing.empty() ? roster.idle.size() : roster.queueing.size();
  Instant due = never;
  for (auto next = roster.queueing.begin(); next != roster.queueing.end() && wanted > 0; ++next) {
    Worker& worker = roster.workers.at(*next);
    if (std::ranges::none_of(worker.holdings,
                             [&](const auto& held) { return is_wanted(worker, held.second); }))
      continue;
    if (roster.now < worker.next_recall) {
      due = std::min(due, worker.next_recall);
      continue;
    }
    --wanted;
    const std::uint64_t queued = std::min(worker.unfinished, worker.demand - worker.slots());
    Roster::send_recall(worker, worker.slots() == 0 ? queued : (queued + 1) / 2, out);
  }
  return due;
}

}  // namespace p2hp::dispatcher::matching
