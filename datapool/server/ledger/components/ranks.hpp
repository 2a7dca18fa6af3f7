#pragma once

#include <span>

#include "datapool/server/ledger/books.hpp"

/// The order that a component has given the jobs, in place of the built-in one.
namespace p2hp::datapool::ranks {

inline constexpr std::size_t most = 1000;

/// The jobs go before all others, in this order.
void assign(Books& books, std::span<const std::uint64_t> jobs);

/// The built-in order takes over.
void withdraw(Books& books);

/// 0 if it has none.
inline std::uint64_t of(const Books& books, JobId job) {
  const auto rank = books.ranks.find(job);
  return rank == books.ranks.end() ? 0 : rank->second;
}

}  // namespace p2hp::datapool::ranks
