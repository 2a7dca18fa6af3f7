#include "apps/clustalw/pairwise/similarity.hpp"

#include <algorithm>
#include <vector>

namespace p2hp::clustalw {

// ClustalW works in single precision here, and its rounding decides ties in the tree.

PairTable<float> percent_identities(std::span<const Sequence> sequences,
                                    const PairTable<std::uint32_t>& identities) {
  std::vector<std::size_t> residues;
  for (const Sequence& sequence : sequences) residues.push_back(residue_count(sequence.letters));

  PairTable<float> percents(sequences.size());
  for (Pair pair; pair.later < sequences.size(); pair = pair.next()) {
    const std::size_t fewer = std::min(residues[pair.earlier], residues[pair.later]);
    if (fewer == 0) continue;
    percents[pair] = static_cast<float>(100 * identities[pair]) / static_cast<float>(fewer);
  }
  return percents;
}

PairTable<double> distances(const PairTable<float>& percent_identities) {
  PairTable<double> result(percent_identities.sequences());
  for (Pair pair; pair.later < result.sequences(); pair = pair.next()) {
    result[pair] = (100.0F - percent_identities[pair]) / 100.0F;
  }
  return result;
}

}  // namespace p2hp::clustalw
