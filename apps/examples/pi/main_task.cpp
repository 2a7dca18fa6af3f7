// Monte Carlo with an endless workpile and a deadline: the best estimate of pi in the time given.

#include <p2hp/main_api.hpp>

#include <cmath>
#include <iomanip>

#include "../example.hpp"
#include "darts.hpp"

namespace {

using namespace std::chrono_literals;

struct Tally {
  std::uint64_t darts = 0;
  std::uint64_t hits = 0;

  void add(const p2hp::Result& result) {
    if (result.ok()) {
      darts += darts_per_subtask;
      hits += std::stoull(result.output);
    } else if (!result.expired()) {
      std::cerr << "subtask " << result.index << " failed: " << result.error << '\n';
    }
  }
};

Tally throw_darts_for(std::chrono::seconds time) {
  auto pool = p2hp::Pool::connect();
  auto job = pool.open_job({.program = example::subtask_program(),
                            .deadline = p2hp::hard_deadline(time),
                            .workpile = 1000 + 10 * pool.slots()});
  Tally tally;
  while (job.submit("")) {  // waits while the workpile is full, and ends at the deadline
    while (const auto result = job.next(0s)) tally.add(*result);
  }
  for (const p2hp::Result& result : job.results()) tally.add(result);
  job.remove();
  return tally;
}

void print_estimate(const Tally& tally) {
  if (tally.darts == 0) {
    throw p2hp::Error(p2hp::ErrorCode::failed, "no subtask finished in time; see `p2hp workers`");
  }
  const double share = double(tally.hits) / double(tally.darts);
  const double standard_error = std::sqrt(share * (1 - share) / double(tally.darts));
  std::cout << std::fixed << std::setprecision(6) << "pi = " << 4 * share << " +- "
            << 4 * standard_error << " from " << tally.darts << " darts\n";
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, 1, "example-pi SECONDS", [](const auto& arguments) {
    print_estimate(throw_darts_for(std::chrono::seconds(example::number(arguments[0], 86'400))));
  });
}
