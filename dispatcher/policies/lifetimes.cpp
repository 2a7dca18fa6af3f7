#include "dispatcher/policies/lifetimes.hpp"

#include "dispatcher/checking/checks.hpp"
#include "dispatcher/history/recording.hpp"
#include "fdtp/schema/explanation.hpp"

namespace p2hp::dispatcher::lifetimes {
namespace {

/// For starting a task, and for handing its result in.
constexpr Duration margin = 2s;

Duration time_needed(const Worker& worker, const wire::Needs& needs, const Job* job) {
  if (needs.time_millis() > 0) return scaled(1ms, double(needs.time_millis()));
  if (job == nullptr || !job->queue.description()) return {};
  const bool saves = job->saves_checkpoints || !job->spec().checkpoints().empty();
  if (saves && checks::shares_checkpoints(worker, *job)) return {};  // another worker goes on
  return std::max(job->timing.at_most(worker.pace()), job->outlasted);
}

}  // namespace

bool has_time_for(Instant now, const Worker& worker, const wire::Needs& needs, const Job* job,
                  wire::Explanation* obstacles) {
  if (worker.ends == never) return true;
  const Duration wanted = time_needed(worker, needs, job) + margin;
  const Duration left = std::max(worker.ends - now, Duration::zero());
  if (wanted <= left) return true;
  if (obstacles == nullptr) return false;
  wire::Explanation::Obstacle obstacle;
  obstacle.set_kind(wire::Explanation::Obstacle::TIME);
  obstacle.set_wanted(wanted / 1ms);
  obstacle.set_most(left / 1ms);
  obstacle.set_workers(1);
  add_obstacle(*obstacles, obstacle);
  return false;
}

void learn_from_end(Instant now, Worker& worker) {
  if (now + margin < worker.ends) return;
  for (auto& [id, holding] : worker.holdings) {
    // A worker that fell silent is missed only later.
    for (const auto& [started, index] : started_runs(worker, holding)) {
      holding.job.outlasted = std::max(holding.job.outlasted, std::min(now, worker.ends) - started);
    }
  }
}

}  // namespace p2hp::dispatcher::lifetimes
