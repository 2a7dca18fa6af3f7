#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace p2hp::clustalw {

/// 0 to 25 for A to Z, or `gap`. Proteins and nucleotides share this alphabet.
using Letter = std::uint8_t;
using Letters = std::span<const Letter>;

/// A `-` in the input. It takes up a position and scores 0 against everything.
constexpr Letter gap = 26;
constexpr std::size_t alphabet_size = 27;

constexpr Letter letter_of(char upper_case) {
  return upper_case == '-' ? gap : static_cast<Letter>(upper_case - 'A');
}

constexpr char character_of(Letter letter) {
  return letter == gap ? '-' : static_cast<char>('A' + letter);
}

/// One bit for each of these letters.
constexpr std::uint32_t letter_set(std::string_view upper_case) {
  std::uint32_t set = 0;
  for (const char character : upper_case) set |= 1U << letter_of(character);
  return set;
}

/// Up to this length, with the default costs, a pair's scores fit in 31 bits, sheared or not.
constexpr std::size_t max_sequence_length = 500'000;

/// The distances and identity counts of this many sequences take 2.4 GB.
constexpr std::size_t max_sequence_count = 20'000;

enum class SequenceType : std::uint8_t { protein, dna };

struct Sequence {
  std::string name;
  std::vector<Letter> letters;
};

/// How many letters are not gaps.
std::size_t residue_count(Letters letters);

/// In bytes.
std::size_t longest_name(std::span<const Sequence> sequences);

/// ClustalW's guess, which looks at the second sequence alone.
SequenceType guess_type(std::span<const Sequence> sequences);

}  // namespace p2hp::clustalw
