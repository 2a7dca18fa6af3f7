#pragma once

#include <cstdint>
#include <span>

#include "apps/clustalw/pairwise/pair_table.hpp"
#include "apps/clustalw/sequences/sequence.hpp"

namespace p2hp::clustalw {

/// Each pair's identities as a percentage of the residues of its shorter sequence.
PairTable<float> percent_identities(std::span<const Sequence> sequences,
                                    const PairTable<std::uint32_t>& identities);

/// From 0 for identical sequences to 1.
PairTable<double> distances(const PairTable<float>& percent_identities);

}  // namespace p2hp::clustalw
