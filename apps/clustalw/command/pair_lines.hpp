#pragma once

#include <ostream>

#include "apps/clustalw/pairwise/pair_table.hpp"

namespace p2hp::clustalw {

/// ClustalW's "Sequences (1:2) Aligned. Score:  22" for every pair, of which there may be millions.
void print_pair_lines(std::ostream& out, const PairTable<float>& percent_identities);

}  // namespace p2hp::clustalw
