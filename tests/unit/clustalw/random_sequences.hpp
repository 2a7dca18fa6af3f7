#pragma once

#include <cstddef>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "apps/clustalw/sequences/sequence.hpp"

namespace p2hp::clustalw::test {

constexpr std::string_view amino_acids = "ACDEFGHIKLMNPQRSTVWY";

/// Seeded sequences, as text.
class RandomSequences {
 public:
  explicit RandomSequences(unsigned seed) : random_(seed) {}

  /// From 0 to `bound - 1`.
  std::size_t below(std::size_t bound) { return random_() % bound; }

  std::string sequence(std::string_view alphabet, std::size_t length);

  /// A copy with this many substitutions, insertions and deletions. Never empty.
  std::string relative(std::string ancestor, std::string_view alphabet, std::size_t changes);

  /// Sequences that provoke ties: few letters, repeats, copies, input gaps and ambiguity codes.
  std::vector<std::string> tie_heavy_set(std::size_t count, std::size_t longest);

 private:
  std::mt19937 random_;
};

std::vector<Letter> letters_of(std::string_view text);

}  // namespace p2hp::clustalw::test
