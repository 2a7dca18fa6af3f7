#include "monitor/grant_plan.hpp"

#include <algorithm>
#include <cmath>

namespace p2hp::monitor {
namespace {

constexpr std::uint64_t micros_held = 4'000'000;
constexpr std::uint64_t fewest_per_slot = 8;
constexpr std::uint64_t most_per_slot = 20'000;

struct Load {
  std::string dispatcher;
  std::uint64_t slots = 0;
  std::uint64_t tasks = 0;
  double micros = 0;

  std::uint64_t idle() const { return slots - std::min(slots, tasks); }
  double micros_per_slot() const { return micros / static_cast<double>(slots); }

  void add(const wire::JobShares& job, std::uint64_t count) {
    const std::uint64_t assumed_micros = 1'000'000;
    tasks += count;
    micros += double(count) * double(job.mean_micros() > 0 ? job.mean_micros() : assumed_micros);
  }
};

std::uint64_t held_by(const wire::JobShares& job, const std::string& dispatcher) {
  const auto held = job.granted().find(dispatcher);
  return held == job.granted().end() ? 0 : held->second;
}

std::vector<Load> loads_of(const Jobs& jobs, const Slots& slots) {
  std::vector<Load> loads;
  for (const auto& [dispatcher, count] : slots) {
    Load& load = loads.emplace_back(Load{dispatcher, count});
    for (const auto& [id, job] : jobs) load.add(job, held_by(job, dispatcher));
  }
  return loads;
}

std::uint64_t share_of(std::uint64_t tasks, std::uint64_t slots, std::uint64_t all_slots) {
  return static_cast<std::uint64_t>(std::ceil(double(tasks) * double(slots) / double(all_slots)));
}

std::uint64_t appetite(const wire::JobShares& job, std::uint64_t slots) {
  const std::uint64_t per_slot = job.mean_micros() == 0 ? 0 : micros_held / job.mean_micros();
  return slots * std::clamp(per_slot, fewest_per_slot, most_per_slot);
}

void plan_job(const wire::JobShares& job, std::vector<Load>& loads, std::vector<Move>& moves) {
  std::ranges::sort(loads, {}, [](const Load& load) {
    return std::pair(load.micros_per_slot(), std::string_view(load.dispatcher));
  });
  std::uint64_t all_slots = 0;
  for (const Load& load : loads) all_slots += load.slots;
  std::uint64_t open = job.ungranted();
  for (const auto& [dispatcher, count] : job.granted()) open += count;

  std::uint64_t left = job.ungranted();
  std::vector<std::uint64_t> given(loads.size());
  const auto deal = [&](const auto& wants) {
    for (std::size_t i = 0; i < loads.size(); ++i) {
      const std::uint64_t held = held_by(job, loads[i].dispatcher) + given[i];
      const std::uint64_t share = share_of(open, loads[i].slots, all_slots);
      const std::uint64_t count =
          std::min(left, wants(loads[i], held, share - std::min(share, held)));
      left -= count;
      given[i] += count;
      loads[i].add(job, count);
    }
  };
  // Idle slots come first, evenly and then wherever they are; what is left queues up.
  deal([](const Load& load, auto, std::uint64_t owed) { return std::min(load.idle(), owed); });
  deal([](const Load& load, auto, auto) { return load.idle(); });
  deal([&](const Load& load, std::uint64_t held, std::uint64_t owed) -> std::uint64_t {
    const std::uint64_t most = appetite(job, load.slots);
    if (held + owed <= most) return owed;
    return held <= most / 2 ? most - held : 0;  // topping up late makes fewer, longer ranges
  });

  for (std::size_t i = 0; i < loads.size(); ++i) {
    if (given[i] > 0) moves.push_back({loads[i].dispatcher, JobId{job.job()}, given[i]});
  }
}

}  // namespace

std::vector<Move> plan_grants(const Jobs& jobs, const Slots& slots) {
  std::vector<Load> loads = loads_of(jobs, slots);
  std::erase_if(loads, [](const Load& load) { return load.slots == 0; });
  std::vector<Move> moves;
  for (const auto& [id, job] : jobs) {
    if (job.ungranted() > 0) plan_job(job, loads, moves);
  }
  return moves;
}

std::vector<Move> plan_recalls(const Jobs& jobs, const Slots& slots) {
  const std::vector<Load> loads = loads_of(jobs, slots);
  std::uint64_t all_slots = 0;
  std::uint64_t idle_slots = 0;
  std::uint64_t giving_slots = 0;
  for (const Load& load : loads) {
    all_slots += load.slots;
    idle_slots += load.idle();
    if (load.tasks > load.slots) giving_slots += load.slots;
  }
  std::vector<Move> moves;
  for (const Load& load : loads) {
    // A domain without workers gives everything back, since it would never finish any of it.
    const std::uint64_t takers = load.slots == 0 ? all_slots : idle_slots;
    if (takers == 0 || load.tasks <= load.slots) continue;
    std::uint64_t wanted =
        std::min(load.tasks - load.slots,
                 share_of(load.tasks, takers, takers + (load.slots == 0 ? 0 : giving_slots)));
    for (auto job = jobs.rbegin(); job != jobs.rend() && wanted > 0; ++job) {
      const std::uint64_t count = std::min(wanted, held_by(job->second, load.dispatcher));
      if (count > 0) moves.push_back({load.dispatcher, job->first, count});
      wanted -= count;
    }
  }
  return moves;
}

bool has_idle_slots(const Jobs& jobs, const Slots& slots) {
  return std::ranges::any_of(loads_of(jobs, slots),
                             [](const Load& load) { return load.idle() > 0; });
}

}  // namespace p2hp::monitor
