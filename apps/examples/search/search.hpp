#pragma once

#include <cstdint>
#include <sstream>
#include <string>
#include <string_view>

/// A search of the numbers from `first` to `last` for the longest Collatz chain. The same record
/// is a subtask's input, its checkpoint and its output.
struct Search {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::uint64_t next = 0;
  std::uint64_t best = 0;
  std::uint64_t best_steps = 0;
  std::uint64_t resumed_at = 0;

  static Search parse(std::string_view text) {
    Search search;
    std::istringstream{std::string(text)} >> search.first >> search.last >> search.next >>
        search.best >> search.best_steps >> search.resumed_at;
    return search;
  }

  std::string text() const {
    std::string words;
    for (const std::uint64_t value : {first, last, next, best, best_steps, resumed_at}) {
      words += std::to_string(value) + ' ';
    }
    return words;
  }

  /// Of two chains of one length, the one that was considered first stays.
  void consider(std::uint64_t number, std::uint64_t steps) {
    if (best != 0 && steps <= best_steps) return;
    best = number;
    best_steps = steps;
  }
};
