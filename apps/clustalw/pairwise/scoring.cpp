#include "apps/clustalw/pairwise/scoring.hpp"

#include <algorithm>
#include <cmath>

#include "apps/clustalw/pairwise/matrices.hpp"

namespace p2hp::clustalw {

Scoring::Scoring(SequenceType type) : type_(type) {
  const SubstitutionMatrix& matrix = type == SequenceType::dna ? iub : gonnet250;
  const int scale = type == SequenceType::dna ? 100 : 10;
  auto entry = matrix.entries.begin();
  for (const char row : matrix.letters) {
    for (const char column : matrix.letters) {
      scores_[letter_of(row)][letter_of(column)] = scale * *entry++;
    }
  }
  if (type == SequenceType::dna) {
    // ClustalW meant to favour transitions, but these are the pairs that it changes.
    constexpr int transition_score = 500;
    for (const char* pair : {"AE", "EA", "CM", "MC", "CN", "NC"}) {
      scores_[letter_of(pair[0])][letter_of(pair[1])] = transition_score;
    }
  }
  for (std::size_t row = 0; row < alphabet_size; ++row) {
    best_scores_[row] = std::ranges::max(scores_[row]);
    lowest_score_ = std::min(lowest_score_, std::ranges::min(scores_[row]));
  }
  highest_score_ = std::ranges::max(best_scores_);
}

int Scoring::gap_open(std::size_t shorter_length) const {
  if (type_ == SequenceType::dna) return 3000;
  constexpr int mean_mismatch_cost = 82;  // of the scaled Gonnet 250 matrix
  const double length_term = std::log(static_cast<double>(shorter_length));
  return static_cast<int>(2 * mean_mismatch_cost * (10 + length_term));
}

int Scoring::gap_extend() const {
  return type_ == SequenceType::dna ? 666 : 1;
}

}  // namespace p2hp::clustalw
