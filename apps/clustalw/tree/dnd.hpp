#pragma once

#include <span>
#include <string>

#include "apps/clustalw/sequences/sequence.hpp"
#include "apps/clustalw/tree/guide_tree.hpp"

namespace p2hp::clustalw {

/// The text of a `.dnd` file: Newick, laid out as ClustalW does.
std::string format_dnd(const GuideTree& tree, std::span<const Sequence> sequences);

}  // namespace p2hp::clustalw
