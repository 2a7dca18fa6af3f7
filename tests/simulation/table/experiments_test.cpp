// The experiments of docs/kademlia.md, on small tables.

#include <catch2/catch.hpp>

#include <cmath>

#include "tests/simulation/table/experiments.hpp"

namespace p2hp::simulation {
namespace {

TEST_CASE("lookups and routing tables grow with the logarithm of the table's size") {
  const std::vector<Growth> growth = measure_growth({10, 100, 1000}, 1);
  CHECK(growth[2].contacts - growth[1].contacts < 8 * std::log2(10) * 1.2);
  CHECK(growth[2].contacts > growth[1].contacts);
  CHECK(growth[2].cold_calls < 1.5 * std::log2(1000));
  CHECK(growth[2].cold_calls > growth[0].cold_calls);
  CHECK(growth[2].warm_calls < 3.1);
}

TEST_CASE("losing any two members at once loses nothing, and losing more can") {
  CHECK(lose_every_pair(8, 100, 1) == 0);
  CHECK(lose_at_once(30, 20, 300, 1) < 0.95);
}

TEST_CASE("each round of losing a hundredth of the members is repaired in full") {
  for (const Round& round : churn(200, 1000, 40, 1)) {
    CHECK(round.lost_keys + round.short_keys == 0);
  }
}

}  // namespace
}  // namespace p2hp::simulation
