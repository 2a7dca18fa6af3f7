#pragma once

#include <chrono>
#include <iostream>
#include <string>

namespace p2hp::test {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  /// The same, and printed, so that a run shows how far it stayed from a limit.
  double report(const std::string& what) const {
    const double elapsed = seconds();
    std::cout << what << " after " << elapsed << " s" << std::endl;
    return elapsed;
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace p2hp::test
