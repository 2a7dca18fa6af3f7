#include "apps/clustalw/tree/dnd.hpp"

#include <fmt/format.h>

#include <vector>

namespace p2hp::clustalw {

std::string format_dnd(const GuideTree& tree, std::span<const Sequence> sequences) {
  if (sequences.size() == 2) {
    const std::vector<Branch>& branches = tree.branches[tree.top()];
    return fmt::format("({}:{:.5g},{}:{:.5g});\n", sequences[0].name, branches[0].length,
                       sequences[1].name, branches[1].length);
  }

  // A tree can be as deep as it has leaves, which is too deep to recurse.
  struct Visit {
    std::size_t node;
    std::size_t branches_begun = 0;
  };
  std::vector<Visit> path{{tree.top()}};
  std::string text;
  while (!path.empty()) {
    const auto [node, begun] = path.back();
    const std::vector<Branch>& branches = tree.branches[node];
    if (begun > 0) text += fmt::format(":{:.5f}", branches[begun - 1].length);
    if (begun < branches.size()) {
      text += begun == 0 ? "(\n" : ",\n";
      ++path.back().branches_begun;
      path.push_back({branches[begun].node});
      continue;
    }
    if (branches.empty()) {
      text += sequences[node].name;
    } else {
      text += node == tree.top() ? ");\n" : ")\n";
    }
    path.pop_back();
  }
  return text;
}

}  // namespace p2hp::clustalw
