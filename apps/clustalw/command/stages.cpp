#include "apps/clustalw/command/stages.hpp"

#include "apps/clustalw/command/console.hpp"
#include "apps/clustalw/command/output_file.hpp"
#include "apps/clustalw/pairwise/similarity.hpp"
#include "apps/clustalw/sequences/fasta.hpp"
#include "apps/clustalw/tree/dnd.hpp"
#include "apps/clustalw/tree/neighbour_joining.hpp"

namespace p2hp::clustalw {

void run_stages(const Options& options, const PairwiseStage& align_pairs, std::ostream& out) {
  const std::vector<Sequence> sequences = read_fasta(options.input_file);
  const SequenceType type = options.type.value_or(guess_type(sequences));
  const OutputFile tree_file(options.tree_file, options.input_file);

  Console console(out, options.quiet);
  console.print_banner(options.type);
  console.print_sequences(sequences, type);

  console.print_pairwise_start();
  const PairTable<float> percents = percent_identities(sequences, align_pairs(sequences, type));
  console.print_pair_scores(percents);

  tree_file.write(format_dnd(join_neighbours(distances(percents)), sequences));
  console.print_tree_written(options.tree_file);
}

}  // namespace p2hp::clustalw
