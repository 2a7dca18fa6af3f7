#pragma once

#include <catch2/catch.hpp>

#include "datapool/dht/member.hpp"
#include "tests/simulation/table/simulated_table.hpp"

/// The words in which the tests of the table are told.
namespace p2hp::simulation {

using Result = wire::TableResult;
using Stations = std::vector<Station*>;

inline std::string key(int number) {
  return "key" + std::to_string(number);
}

inline Operations many(int count,
                       const std::function<wire::TableOperation(const std::string&)>& make) {
  Operations operations;
  for (int number = 0; number < count; ++number) operations.push_back(make(key(number)));
  return operations;
}

inline std::ptrdiff_t count_of(const Results& results, Result::Outcome outcome) {
  return std::ranges::count(results, outcome, &Result::outcome);
}

inline const dht::Member& member_at(const Station* station) {
  return *SimulatedTable::node(*station).member();
}

/// A table of so many members that have settled.
struct Table : SimulatedTable {
  explicit Table(std::size_t size = 0, const std::vector<std::string>& modulus = {})
      : SimulatedTable(size + 1, modulus) {
    if (size > 0) grow_to(size);
  }

  void fill(int count, const std::string& value, std::uint64_t stamp = 1) {
    const auto put = [&](const std::string& name) { return put_of(name, value, stamp); };
    REQUIRE(count_of(run(user(), many(count, put)), Result::DONE) == count);
  }

  std::ptrdiff_t count_with(int count, const std::string& value) {
    return std::ranges::count(run(user(), many(count, get_of)), value, &Result::value);
  }

  /// By comparing all distances.
  Stations nearest_three(const std::string& name) {
    Stations all = members();
    std::erase_if(all, [](const Station* one) { return !member_at(one).is_settled(); });
    std::ranges::sort(all, {}, [position = position_of(name)](const Station* one) {
      return member_at(one).table().self().id() ^ position;
    });
    all.resize(std::min<std::size_t>(3, all.size()));
    return all;
  }

  int count_misplaced(int count) {
    int misplaced = 0;
    for (int number = 0; number < count; ++number) {
      misplaced +=
          !std::ranges::is_permutation(holders_of(key(number)), nearest_three(key(number)));
    }
    return misplaced;
  }

  /// One that the first member, the gateway, does not hold.
  std::string key_among_workers(int from = 0) {
    while (std::ranges::count(nearest_three(key(from)), members()[0]) > 0) ++from;
    return key(from);
  }
};

}  // namespace p2hp::simulation
