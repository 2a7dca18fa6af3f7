// p2hp-clustalw-subtask: runs on the pool's PCs, and aligns the pairs that it is given.

#include <p2hp/sub_api.hpp>

#include <optional>

#include "apps/clustalw/job/messages.hpp"
#include "apps/clustalw/job/range_aligner.hpp"
#include "apps/clustalw/kernel/selection.hpp"

int main() {
  using namespace p2hp::clustalw;
  std::optional<RangeAligner> aligner;
  return p2hp::serve([&](p2hp::Subtask& task) {
    if (!aligner) aligner.emplace(task.shared(shared_sequences_name), fastest_kernel());
    return aligner->align(task.input());
  });
}
