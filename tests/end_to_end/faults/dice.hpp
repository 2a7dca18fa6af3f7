#pragma once

#include <chrono>
#include <cstdlib>
#include <iostream>
#include <random>
#include <string>

namespace p2hp::test {

/// A test's random choices. `$P2HP_TEST_SEED` repeats them, though not the processes' timing.
class Dice {
 public:
  Dice() {
    const char* const chosen = std::getenv("P2HP_TEST_SEED");
    const auto seed = chosen != nullptr ? std::stoul(chosen) : std::random_device()();
    std::cout << "P2HP_TEST_SEED=" << seed << std::endl;
    engine_.seed(seed);
  }

  /// Both ends can come up.
  int between(int least, int most) { return std::uniform_int_distribution(least, most)(engine_); }
  std::chrono::microseconds between(std::chrono::microseconds least,
                                    std::chrono::microseconds most) {
    return std::chrono::microseconds(between(int(least.count()), int(most.count())));
  }

  std::mt19937& engine() { return engine_; }

 private:
  std::mt19937 engine_;
};

}  // namespace p2hp::test
