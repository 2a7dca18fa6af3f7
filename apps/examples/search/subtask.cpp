// Searches one range. If its PC goes away, another goes on from the last checkpoint.

#include <p2hp/sub_api.hpp>

#include "search.hpp"

namespace {

constexpr std::uint64_t numbers_per_checkpoint = 1'000'000;

/// How often the number must be halved if even, or tripled plus one if odd, to reach 1.
std::uint64_t steps_from(std::uint64_t number) {
  std::uint64_t steps = 0;
  for (__uint128_t value = number; value != 1; ++steps) {
    value = value % 2 == 0 ? value / 2 : 3 * value + 1;
  }
  return steps;
}

std::string search_range(p2hp::Subtask& task) {
  Search search = Search::parse(task.resumed().value_or(task.input()));
  if (task.resumed()) search.resumed_at = search.next;
  while (search.next <= search.last) {
    search.consider(search.next, steps_from(search.next));
    if (++search.next % numbers_per_checkpoint != 0) continue;
    task.checkpoint(search.text());
    task.progress(double(search.next - search.first) / double(search.last + 1 - search.first));
  }
  return search.text();
}

}  // namespace

int main() {
  return p2hp::serve(search_range);
}
