// Throws darts at the unit square, and answers how many fell within the quarter circle.

#include <p2hp/sub_api.hpp>

#include <random>

#include "darts.hpp"

int main() {
  return p2hp::serve([](p2hp::Subtask& task) {
    std::mt19937_64 random(task.index());  // a second try throws the same darts
    std::uniform_real_distribution<double> coordinate;
    int hits = 0;
    for (int dart = 0; dart < darts_per_subtask; ++dart) {
      const double x = coordinate(random);
      const double y = coordinate(random);
      if (x * x + y * y < 1) ++hits;
    }
    return std::to_string(hits);
  });
}
