#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace p2hp::simulation {

/// A fault put into the product on purpose, to show that the checks can fail.
enum class Planted { nothing, no_epoch_check, acknowledgement_before_sync };

struct Verdict {
  std::string violation;  ///< Empty if every check held.
  std::uint64_t faults = 0;
  std::uint64_t task_runs = 0;
  std::uint64_t liars_caught = 0;
  std::uint64_t stale_writes_refused = 0;

  bool operator==(const Verdict&) const = default;
};

/// Draws a pool, its jobs and a spell of faults from the seed, runs them, lets the faults stop, and
/// checks the outcome. The same seed gives the same run.
Verdict run_chaos(std::uint64_t seed, Planted planted = Planted::nothing,
                  const std::function<void(const std::string&)>& narrator = nullptr);

}  // namespace p2hp::simulation
