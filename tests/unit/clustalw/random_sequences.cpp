#include "tests/unit/clustalw/random_sequences.hpp"

#include <algorithm>

namespace p2hp::clustalw::test {

std::string RandomSequences::sequence(std::string_view alphabet, std::size_t length) {
  std::string text(length, ' ');
  for (char& letter : text) letter = alphabet[below(alphabet.size())];
  return text;
}

std::string RandomSequences::relative(std::string ancestor, std::string_view alphabet,
                                      std::size_t changes) {
  for (std::size_t change = 0; change < changes; ++change) {
    const std::size_t place = below(ancestor.size());
    const std::size_t length = 1 + below(below(4) == 0 ? 40 : 4);
    const std::size_t kind = below(6);
    if (kind == 0) {
      ancestor.insert(place, sequence(alphabet, length));
    } else if (kind == 1 && length < ancestor.size()) {
      ancestor.erase(place, length);
    } else {
      ancestor[place] = alphabet[below(alphabet.size())];
    }
  }
  return ancestor;
}

std::vector<std::string> RandomSequences::tie_heavy_set(std::size_t count, std::size_t longest) {
  constexpr std::string_view alphabets[] = {"AC",  "ACGT",   "ACGTACGTUNRYM-", "WC",       "WWWX",
                                            "LIV", "WCYFGP", "WCHE-XBZOU",     amino_acids};
  const std::string_view alphabet = alphabets[below(std::size(alphabets))];
  std::vector<std::string> set{sequence(alphabet, 1 + below(longest))};
  while (set.size() < count) {
    const std::string other = set[below(set.size())];
    const std::size_t kind = below(8);
    if (kind == 0) {
      set.push_back(other);
    } else if (kind == 1) {
      set.push_back(other.substr(below(other.size())) + other.substr(0, longest / 2));
    } else if (kind < 4) {
      set.push_back(sequence(alphabet, 1 + below(longest)));
    } else {
      set.push_back(relative(other, alphabet, 1 + below(1 + other.size() / 4)));
    }
  }
  return set;
}

std::vector<Letter> letters_of(std::string_view text) {
  std::vector<Letter> letters(text.size());
  std::ranges::transform(text, letters.begin(), letter_of);
  return letters;
}

}  // namespace p2hp::clustalw::test
