// A long search that resumes from checkpoints: the longest Collatz chain that starts up to a limit.

#include <p2hp/main_api.hpp>

#include <algorithm>

#include "../example.hpp"
#include "search.hpp"

namespace {

void search_up_to(std::uint64_t limit, std::uint64_t parts) {
  auto pool = p2hp::Pool::connect();
  auto job = pool.open_job({.program = example::subtask_program(), .order = p2hp::Order::by_index});
  const std::uint64_t size = (limit + parts - 1) / parts;
  for (std::uint64_t first = 1; first <= limit; first += size) {
    const Search part{.first = first, .last = std::min(first + size - 1, limit), .next = first};
    job.submit(part.text());
  }
  job.close();

  Search whole;
  for (const p2hp::Result& result : job.results()) {
    if (!result.ok()) throw p2hp::Error(p2hp::ErrorCode::failed, result.error);
    const Search part = Search::parse(result.output);
    whole.consider(part.best, part.best_steps);
    if (part.resumed_at == 0) continue;
    std::cerr << "part " << result.index << " went on from a checkpoint at " << part.resumed_at
              << '\n';
  }
  job.remove();
  std::cout << whole.best << " takes " << whole.best_steps << " steps\n";
}

}  // namespace

int main(int argc, char** argv) {
  return example::run(argc, argv, 2, "example-search LIMIT PARTS", [](const auto& arguments) {
    search_up_to(example::number(arguments[0], 1'000'000'000'000'000),
                 example::number(arguments[1], 1'000'000));
  });
}
