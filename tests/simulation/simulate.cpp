// simulate FIRST COUNT   runs so many seeds, and names those that fail
// simulate SEED          replays one, and tells all that happens

#include <fmt/format.h>

#include "fdtp/values/text.hpp"
#include "tests/simulation/chaos.hpp"

int main(int argc, char** argv) {
  using namespace p2hp::simulation;
  const auto first = p2hp::parse_number<std::uint64_t>(argc > 1 ? argv[1] : "");
  const auto count = p2hp::parse_number<std::uint64_t>(argc > 2 ? argv[2] : "1");
  if (!first || !count || argc > 3) {
    fmt::print(stderr, "usage: simulate FIRST COUNT | simulate SEED\n");
    return 2;
  }
  std::function<void(const std::string&)> narrator;
  if (argc == 2) narrator = [](const std::string& line) { fmt::print("{}\n", line); };

  Verdict total;
  std::uint64_t failures = 0;
  for (std::uint64_t seed = *first; seed < *first + *count; ++seed) {
    const Verdict verdict = run_chaos(seed, Planted::nothing, narrator);
    total.faults += verdict.faults;
    total.task_runs += verdict.task_runs;
    total.liars_caught += verdict.liars_caught;
    total.stale_writes_refused += verdict.stale_writes_refused;
    if (verdict.violation.empty()) continue;
    ++failures;
    fmt::print("seed {}: {}\n", seed, verdict.violation);
    std::fflush(stdout);
  }
  fmt::print(
      "{} of {} seeds failed; {} faults, {} task runs, {} liars caught, {} stale writes refused\n",
      failures, *count, total.faults, total.task_runs, total.liars_caught,
      total.stale_writes_refused);
  return failures == 0 ? 0 : 1;
}
