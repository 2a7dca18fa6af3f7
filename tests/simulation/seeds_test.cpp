#include <catch2/catch.hpp>

#include "tests/simulation/chaos.hpp"

namespace p2hp::simulation {
namespace {

constexpr std::uint64_t seeds = 500;

std::string first_violation(Planted planted) {
  std::string violation;
  for (std::uint64_t seed = 1; seed <= seeds && violation.empty(); ++seed) {
    violation = run_chaos(seed, planted).violation;
  }
  return violation;
}

TEST_CASE("whatever dies, every task gets one result and nothing acknowledged is lost") {
  std::uint64_t stale_writes_refused = 0;
  std::uint64_t liars_caught = 0;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    INFO("replay it with: build/tests/bin/simulate " << seed);
    const Verdict verdict = run_chaos(seed);
    CHECK(verdict.violation == "");
    stale_writes_refused += verdict.stale_writes_refused;
    liars_caught += verdict.liars_caught;
  }
  CHECK(stale_writes_refused > 0);
  CHECK(liars_caught > 0);
}

TEST_CASE("a seed replays the same run, event for event") {
  const auto story = [](std::uint64_t seed) {
    std::string told;
    run_chaos(seed, Planted::nothing, [&](const std::string& line) { told += line + "\n"; });
    return told;
  };
  for (std::uint64_t seed = 1; seed <= 5; ++seed) {
    const bool same = story(seed) == story(seed);
    const bool differs_from_next = story(seed) != story(seed + 1);
    CHECK(same);
    CHECK(differs_from_next);
  }
}

TEST_CASE("the simulator catches a ledger that does not check epochs") {
  CHECK(first_violation(Planted::no_epoch_check) == "a stale epoch was accepted");
}

TEST_CASE("the simulator catches an acknowledgement before the sync") {
  CHECK_THAT(first_violation(Planted::acknowledgement_before_sync),
             Catch::Contains("acknowledged"));
}

}  // namespace
}  // namespace p2hp::simulation
