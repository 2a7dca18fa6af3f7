#pragma once

#include "apps/clustalw/pairwise/pair_table.hpp"
#include "apps/clustalw/tree/guide_tree.hpp"

namespace p2hp::clustalw {

/// Saitou and Nei's neighbour joining of at least two sequences, with ClustalW's rounding and ties.
GuideTree join_neighbours(PairTable<double> distances);

}  // namespace p2hp::clustalw
