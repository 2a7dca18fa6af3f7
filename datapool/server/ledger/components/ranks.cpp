#include "datapool/server/ledger/components/ranks.hpp"

#include <fmt/format.h>

namespace p2hp::datapool::ranks {
namespace {

void replace(Books& books, std::map<JobId, std::uint64_t> ranks) {
  std::vector<std::pair<JobId, std::uint64_t>> changed;
  std::ranges::set_symmetric_difference(books.ranks, ranks, std::back_inserter(changed));
  for (const auto& [job, rank] : changed) {
    books.changed_jobs.insert(job);
    books.changed_terms.insert(job);
  }
  books.ranks = std::move(ranks);
}

}  // namespace

/// A job keeps its number where it can, so that one which ends changes no other's terms.
void assign(Books& books, std::span<const std::uint64_t> jobs) {
  if (jobs.size() > most)
    throw Error(ErrorCode::invalid, fmt::format("order at most the first {} jobs", most));
  std::map<JobId, std::uint64_t> ranks;
  std::uint64_t last = 0;
  for (const std::uint64_t id : jobs) {
    last = std::max(last + 1, of(books, JobId{id}));
    if (!ranks.emplace(JobId{id}, last).second)
      throw Error(ErrorCode::invalid, fmt::format("the order names job {} twice", id));
  }
  replace(books, std::move(ranks));
}

void withdraw(Books& books) {
  replace(books, {});
}

}  // namespace p2hp::datapool::ranks
