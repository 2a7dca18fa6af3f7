#include "tests/unit/clustalw/local_run.hpp"

#include <sstream>

#include "apps/clustalw/command/stages.hpp"
#include "apps/clustalw/job/collector.hpp"
#include "apps/clustalw/job/range_aligner.hpp"

namespace p2hp::clustalw::test {

std::string run_locally(const std::vector<std::string>& arguments, const Kernel& kernel) {
  const Options options = parse_options(arguments);
  const auto align_pairs = [&](std::span<const Sequence> sequences, SequenceType type) {
    const auto plan = options.pairs_per_task
                          ? split_evenly(sequences.size(), *options.pairs_per_task)
                          : split_for_slots(sequences, 2);
    RangeAligner aligner(encode_sequences(type, sequences), kernel);
    Collector collector(sequences, plan);
    // Backwards, because a pool keeps no order either.
    for (std::size_t subtask = plan.size(); subtask-- > 0;) {
      collector.accept(subtask, aligner.align(encode_range(plan[subtask])));
    }
    return std::move(collector).finish();
  };
  std::ostringstream out;
  run_stages(options, align_pairs, out);
  return out.str();
}

}  // namespace p2hp::clustalw::test
