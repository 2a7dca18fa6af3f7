#pragma once

#include <string>
#include <string_view>

#include "apps/clustalw/job/messages.hpp"
#include "apps/clustalw/kernel/row_scan.hpp"
#include "apps/clustalw/pairwise/pair_aligner.hpp"

namespace p2hp::clustalw {

/// The subtask program's side of a job. Keep one for all subtasks: it reuses its score tables.
class RangeAligner {
 public:
  RangeAligner(std::string_view shared_sequences, const Kernel& kernel);

  /// Turns a subtask's input into its output. Throws `Error` for pairs that the job does not have.
  std::string align(std::string_view input);

 private:
  SharedSequences sequences_;
  PairAligner aligner_;
};

}  // namespace p2hp::clustalw
