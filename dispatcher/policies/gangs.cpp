#include "dispatcher/policies/gangs.hpp"

#include "dispatcher/policies/groups.hpp"
#include "fdtp/schema/gangs.hpp"
#include "fdtp/schema/gangs.pb.h"

namespace p2hp::dispatcher::gangs {
namespace {

constexpr Duration longest_turn_of_others = 10min;

/// Ranks are never preempted, so other users get a worker afterwards for as long as a gang had it.
void note_turns(Roster& roster, const Job& job) {
  for (const LinkId link : job.holders) {
    Worker& worker = roster.workers.at(link);
    const auto& runs = worker.holdings.at(job.id).runs();
    if (runs.empty()) continue;
    const Duration held = roster.now - runs.begin()->second.started;
    worker.others_turn_ends = roster.now + std::min(held, longest_turn_of_others);
  }
}

bool is_others_turn(Roster& roster, const Worker& worker, const Job& gang) {
  if (roster.now >= worker.others_turn_ends) return false;
  return std::ranges::any_of(roster.shares.in_turn(roster.now), [&](const Share* user) {
    return user != gang.owner && std::ranges::any_of(user->waiting, [&](const Precedence& place) {
             const Job& job = roster.jobs.at(place.job);
             return !job.is_group() && roster.suits(worker, job);
           });
  });
}

void note_younger_gangs(Worker& worker, const Job& job) {
  for (auto& [id, holding] : worker.holdings) {
    if (id > job.id && holding.unfinished() > 0) holding.job.group.gang.is_in_the_way = true;
  }
}

void add_rank(wire::GangNews& news, TaskIndex rank, wire::RankNews::State state) {
  wire::RankNews& entry = *news.add_ranks();
  entry.set_rank(rank);
  entry.set_state(state);
}

/// What the domain itself knows of the ranks.
void add_states(Roster& roster, const Job& job, wire::GangNews& news) {
  RangeSet rest = job.queue.granted();
  for (const LinkId link : job.holders) {
    const RangeSet& held = roster.workers.at(link).holdings.at(job.id).tasks();
    held.for_each([&](TaskIndex rank) { add_rank(news, rank, wire::RankNews::HELD); });
    rest.remove(held);
  }
  rest.for_each([&](TaskIndex rank) {
    if (job.group.missing.contains(rank)) return add_rank(news, rank, wire::RankNews::MISSING);
    // It has ended, and its result is on its way.
    if (!job.queue.is_open(rank)) return add_rank(news, rank, wire::RankNews::RUNNING);
    if (!job.group.spent.contains(rank)) add_rank(news, rank, wire::RankNews::WAITING);
  });
}

/// Returns whether the user has yet to see some of it, so that its offsets are out of date.
bool add_news(const wire::Message& notice, wire::GangNews& news) {
  const auto own = disclose<wire::GangNews>(notice);
  news.mutable_ranks()->MergeFrom(own.ranks());
  return std::ranges::any_of(own.ranks(), [](const wire::RankNews& rank) {
    return !rank.printed().output().empty() || !rank.printed().error().empty();
  });
}

/// Each worker has at most one call to answer, so a slow one holds up nothing but its own ranks.
void exchange_news(Roster& roster, Job& job, const wire::FollowGang& call, wire::GangNews& news,
                   Outbox& out) {
  auto& asked = job.group.gang.news;
  std::erase_if(asked, [&](const auto& entry) { return !job.holders.contains(entry.first); });
  wire::FollowGang without_input = call;
  without_input.clear_input();
  for (const LinkId link : job.holders) {
    if (const auto answer = asked.find(link); answer != asked.end()) {
      if (!answer->second) continue;
      const bool is_outdated = add_news(*answer->second, news);
      asked.erase(answer);
      if (is_outdated) continue;
    }
    const RangeSet& held = roster.workers.at(link).holdings.at(job.id).tasks();
    if (held.empty()) continue;
    asked.emplace(link, std::nullopt);
    out.send(link, wrap(held.contains(0) ? call : without_input));
  }
}

}  // namespace

std::uint64_t slots_for(const Worker& worker, const Job& job, std::uint64_t ranks) {
  return std::min(worker.slots(), ranks * worker.width_of(job));
}

bool is_too_crowded(const Worker& worker, const Job& job) {
  const std::uint64_t ranks = job.group.tasks_of.at(worker.name).size();
  return job.is_gang() && ranks > std::max<std::uint64_t>(worker.slots(), limits::crowded_ranks);
}

void seat(Roster& roster, Outbox& out) {
  const std::map<LinkId, JobId> awaited_before = std::exchange(roster.awaited, {});
  std::set<LinkId> spoken_for;
  for (const JobId id : roster.groups) roster.jobs.at(id).group.gang.is_in_the_way = false;
  for (const JobId id : roster.groups) {
    Job& job = roster.jobs.at(id);
    if (!job.is_gang()) continue;
    note_turns(roster, job);
    if (job.ready_since == never) continue;
    for (const auto& [name, all_ranks] : job.group.tasks_of) {
      Worker* const worker = roster.find(name);
      if (worker == nullptr || spoken_for.contains(worker->link)) continue;
      const RangeSet ranks = groups::choose(*worker, job, UINT64_MAX);
      if (ranks.empty() || !roster.admits(*worker, job) || is_too_crowded(*worker, job)) continue;
      const bool has_turn = !is_others_turn(roster, *worker, job);
      if (has_turn && slots_for(*worker, job, ranks.size()) <= worker->room()) {
        roster.assign(*worker, job, ranks, true, out);
        continue;
      }
      spoken_for.insert(worker->link);
      if (has_turn) roster.awaited[worker->link] = id;
      note_younger_gangs(*worker, job);
    }
  }
  for (const auto& [link, id] : awaited_before) {
    if (!roster.awaited.contains(link) && roster.workers.contains(link)) roster.woken.insert(link);
  }
}

std::optional<wire::Message> answer_call(Roster& roster, const wire::Message& message,
                                         Outbox& out) {
  if (!holds<wire::FollowGang>(message)) return std::nullopt;
  const auto call = disclose<wire::FollowGang>(message);
  wire::GangNews news;
  Job* const job = roster.find(JobId{call.job()});
  if (job == nullptr || !job->is_gang()) return wrap(news, message.call());
  job->group.gang.unfollowed = {};
  if (call.keeps_alive()) return wrap(news, message.call());
  news.set_in_the_way(job->group.gang.is_in_the_way);
  add_states(roster, *job, news);
  exchange_news(roster, *job, call, news, out);
  return wrap(std::move(news), message.call());
}

bool take_news(Roster& roster, LinkId worker, const wire::Message& message) {
  if (!holds<wire::GangNews>(message)) return false;
  auto told = disclose<wire::GangNews>(message);
  const Holding* const holding = roster.workers.at(worker).holding_of(JobId{told.job()});
  if (holding == nullptr || !holding->job.group.gang.news.contains(worker)) return true;
  const std::size_t most = limits::printed_piece(holding->job.terms().group().size());
  wire::GangNews believed;
  RangeSet untold = holding->tasks();
  for (wire::RankNews& rank : *told.mutable_ranks()) {
    if (rank.ByteSizeLong() > 2 * most + limits::kibibyte)
      throw Error(ErrorCode::protocol, "a rank's live output came in too large a piece");
    if (!untold.contains(rank.rank())) continue;
    untold.remove(rank.rank());
    *believed.add_ranks() = std::move(rank);
  }
  holding->job.group.gang.news[worker] = wrap(std::move(believed));
  return true;
}

void excuse_users(Roster& roster) {
  for (const JobId id : roster.groups) roster.jobs.at(id).group.gang.unfollowed = {};
}

/// A long gap between two looks was this process's own sleep, and is not held against the user.
bool is_abandoned(Instant now, Gang& gang) {
  gang.unfollowed += std::min<Duration>(now - std::exchange(gang.counted_until, now), 1s);
  return gang.unfollowed > limits::unfollowed_gang;
}

}  // namespace p2hp::dispatcher::gangs
