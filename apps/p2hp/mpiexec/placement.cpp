#include "apps/p2hp/mpiexec/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "apps/p2hp/each/worker_choice.hpp"
#include "apps/p2hp/follow/wording.hpp"
#include "datapool/client/obstacles.hpp"
#include "dispatcher/policies/fit.hpp"
#include "fdtp/schema/gangs.hpp"
#include "fdtp/schema/node_state.hpp"

namespace p2hp::cli {
namespace {

/// The numbers are of ranks.
struct Candidate {
  Seat seat;
  bool is_shunned = false;
  std::uint64_t free = 0;
  std::uint64_t room = 0;
  std::uint64_t crowded_room = 0;
  std::uint64_t taken = 0;
};

/// The workers that can take ranks now, and how many cannot.
struct Census {
  std::vector<Candidate> candidates;
  unsigned offline = 0;
  unsigned resting = 0;
  unsigned unfit = 0;
  wire::Explanation lacks;  ///< Of the unfit.
};

/// A worker in a batch system's allocation takes no task that it has too little time left for.
bool ends_too_soon(const GangShape& gang, const wire::WorkerHeartbeat& pc) {
  constexpr std::uint64_t millis_to_start = 5000;
  return pc.has_millis_left() &&
         pc.millis_left() < gang.terms.needs().time_millis() + millis_to_start;
}

Census count(const GangShape& gang, const std::vector<wire::WorkerStatus>& workers,
             const std::set<std::string>& shunned) {
  Census census;
  for (const wire::WorkerStatus& worker : workers) {
    const wire::WorkerHeartbeat& pc = worker.heartbeat();
    const std::uint64_t width = dispatcher::width(gang.terms.needs(), pc);
    const auto ranks_in = [&](std::uint64_t slots) {
      return std::min<std::uint64_t>(slots / width, gang.most_per_worker);
    };
    if (worker.domain().empty()) {
      ++census.offline;
    } else if (pc.slots() == 0 || is_withheld(worker.standing().node()) ||
               worker.standing().excluded() || worker.set_aside_millis() > 0) {
      ++census.resting;
    } else if (dispatcher::fit(gang.terms, pc, true, &census.lacks) == dispatcher::Fit::no ||
               ends_too_soon(gang, pc)) {
      ++census.unfit;
    } else {
      census.candidates.push_back(
          {.seat = {worker.name(), worker.domain()},
           .is_shunned = shunned.contains(worker.name()),
           .free = ranks_in(pc.slots() - std::min(pc.slots(), pc.running())),
           .room = ranks_in(pc.slots()),
           .crowded_room = std::min(limits::crowded_ranks, gang.most_per_worker)});
    }
  }
  return census;
}

void sort_by_merit(std::vector<Candidate>& candidates) {
  std::map<std::string, std::int64_t> free_in;
  for (const Candidate& one : candidates)
    free_in[one.seat.domain] += one.is_shunned ? 0 : std::int64_t(one.free);
  std::ranges::sort(candidates, {}, [&](const Candidate& one) {
    return std::tuple(-free_in[one.seat.domain], one.seat.domain, -std::int64_t(one.free),
                      -std::int64_t(one.room), one.seat.worker);
  });
}

Error too_small(const GangShape& gang, const Census& census, std::uint64_t room) {
  std::string needs;
  for (const wire::Explanation::Obstacle& obstacle : census.lacks.obstacles()) {
    needs += fmt::format("\n{}{}", error_indent,
                         datapool::with_remedy(obstacle, census.unfit + census.candidates.size()));
  }
  if (census.candidates.empty() && !needs.empty())
    return {ErrorCode::failed, "no PC that takes work now can run a rank" + needs};
  std::string text =
      fmt::format("the pool is too small for {}: it has room for {} on {}",
                  counted(gang.ranks, "rank"), room, counted(census.candidates.size(), "worker"));
  if (gang.most_per_worker < gang.ranks)
    text += fmt::format(", with at most {} on each", gang.most_per_worker);
  for (const auto& [number, why] :
       {std::pair(census.offline, "offline"), std::pair(census.resting, "taking no work now"),
        std::pair(census.unfit, "without what a rank needs")}) {
    if (number > 0) text += fmt::format("; {} {}", counted(number, "other worker"), why);
  }
  text +=
      fmt::format("{}\n{}ask for fewer, or add workers; see `p2hp workers`", needs, error_indent);
  if (!gang.may_share_slots && !census.candidates.empty())
    text += ". With --oversubscribe, ranks share slots";
  return {ErrorCode::failed, text};
}

}  // namespace

Placement place(const GangShape& gang, const std::vector<wire::WorkerStatus>& workers,
                const std::set<std::string>& shunned) {
  Census census = count(gang, workers, shunned);
  std::vector<Candidate>& candidates = census.candidates;
  sort_by_merit(candidates);
  std::uint64_t left = gang.ranks;
  const auto fill_to = [&](const auto& limit_of) {
    for (Candidate& one : candidates) {
      const std::uint64_t limit = limit_of(one);
      const std::uint64_t more = std::min(left, limit - std::min(limit, one.taken));
      one.taken += more;
      left -= more;
    }
  };
  fill_to([](const Candidate& one) { return one.is_shunned ? 0 : one.free; });
  Placement placement{.is_free = left == 0};
  fill_to([](const Candidate& one) { return one.is_shunned ? 0 : one.room; });
  fill_to([](const Candidate& one) { return one.room; });
  for (unsigned round = 0; gang.may_share_slots && round < limits::crowded_ranks; ++round)
    fill_to([](const Candidate& one) { return std::min(one.taken + 1, one.crowded_room); });
  if (left > 0) throw too_small(gang, census, gang.ranks - left);

  std::ranges::sort(candidates, [](const Candidate& one, const Candidate& other) {
    return one.seat.domain == other.seat.domain ? comes_before(one.seat.worker, other.seat.worker)
                                                : comes_before(one.seat.domain, other.seat.domain);
  });
  for (const Candidate& one : candidates)
    placement.seats.insert(placement.seats.end(), one.taken, one.seat);
  return placement;
}

}  // namespace p2hp::cli
