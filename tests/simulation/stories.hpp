#pragma once

#include <algorithm>

#include "tests/simulation/simulated_pool.hpp"

/// The words in which scenarios are told.
namespace p2hp::simulation {

inline void run_until_starts(SimulatedPool& pool, const JobStory& job, std::size_t runs,
                             Duration limit = 1min) {
  pool.run_until([&] { return job.runs.size() >= runs; }, limit, "the task's start");
}

inline void run_until_ends(SimulatedPool& pool, const JobStory& job, Duration limit) {
  pool.run_until([&] { return job.ended; }, limit, "the job's end");
}

inline std::ptrdiff_t runs_on(const JobStory& job, const std::string& worker) {
  return std::ranges::count(job.runs, worker, &Run::worker);
}

inline std::ptrdiff_t running(const JobStory& job) {
  return std::ranges::count(job.runs, never, &Run::ended);
}

/// The slot-seconds that it has had since then.
inline double service(const SimulatedPool& pool, const JobStory& job, Instant since) {
  std::chrono::duration<double> sum{};
  for (const Run& run : job.runs) {
    const Duration time = std::min(run.ended, pool.now()) - std::max(run.started, since);
    sum += std::max(time, Duration()) * double(run.slots);
  }
  return sum.count();
}

/// One worker in each domain: w1 in d1, and so on.
inline void staff_domains(SimulatedPool& pool, unsigned domains, unsigned slots = 1) {
  for (unsigned i = 1; i <= domains; ++i) {
    pool.add_worker("w" + std::to_string(i), slots, "d" + std::to_string(i));
  }
  pool.run_for(100ms);
}

/// Until every dispatcher has heard what its PCs are like now.
inline void await_heartbeats(SimulatedPool& pool) {
  pool.run_for(heartbeat_interval + 100ms);
}

inline wire::Explanation why(SimulatedPool& pool, const JobStory& job,
                             const std::string& asker = "user") {
  wire::Explain request;
  request.set_job(number(job.id));
  return pool.ask_monitor(asker, wrap(request)).explanation();
}

}  // namespace p2hp::simulation
