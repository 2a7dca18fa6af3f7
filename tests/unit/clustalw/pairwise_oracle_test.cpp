// Compares pair lines and guide trees with ClustalW's, for odd costs and for many sequences.

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include <sstream>

#include "apps/clustalw/command/pair_lines.hpp"
#include "apps/clustalw/job/in_process.hpp"
#include "apps/clustalw/kernel/selection.hpp"
#include "apps/clustalw/pairwise/similarity.hpp"
#include "apps/clustalw/tree/dnd.hpp"
#include "apps/clustalw/tree/neighbour_joining.hpp"
#include "tests/fixtures/process.hpp"
#include "tests/unit/clustalw/random_sequences.hpp"

namespace p2hp::clustalw::test {
namespace {

void check_guide_tree(const std::vector<std::string>& set, SequenceType type,
                      const PairwiseCosts& costs = {}) {
  std::vector<Sequence> sequences;
  std::string fasta;
  for (const std::string& text : set) {
    sequences.push_back({fmt::format("s{}", sequences.size()), letters_of(text)});
    fasta += fmt::format(">{}\n{}\n", sequences.back().name, text);
  }
  const TemporaryFolder folder;
  p2hp::test::write_file(folder / "in.fasta", fasta);
  std::vector<std::string> argv{"clustalw", "-infile=in.fasta", "-newtree=tree.dnd",
                                type == SequenceType::dna ? "-type=dna" : "-type=protein"};
  if (costs.gap_open) argv.push_back(fmt::format("-pwgapopen={:f}", *costs.gap_open));
  if (costs.gap_extend) argv.push_back(fmt::format("-pwgapext={:f}", *costs.gap_extend));
  if (costs.transition_weight)
    argv.push_back(fmt::format("-transweight={:f}", *costs.transition_weight));
  CAPTURE(argv);
  const p2hp::test::Finished expected = p2hp::test::run({.argv = argv, .folder = folder.path()});
  REQUIRE(expected.status == 0);
  const std::size_t start = expected.out.find("Sequences (");
  const std::string expected_lines =
      expected.out.substr(start, expected.out.find("Guide tree") - start);

  for (const Kernel& kernel : supported_kernels()) {
    CAPTURE(kernel.instruction_set);
    const auto percents = percent_identities(
        sequences, align_in_process(sequences, type, costs, kernel, 3, [](std::size_t) {}));
    std::ostringstream lines;
    print_pair_lines(lines, percents);
    REQUIRE(lines.str() == expected_lines);
    REQUIRE(format_dnd(join_neighbours(distances(percents)), sequences) ==
            read_file(folder / "tree.dnd"));
  }
}

TEST_CASE("any pairwise costs give ClustalW's scores and tree") {
  using Values = std::vector<std::optional<float>>;
  const Values opens{{}, 0.0F, 0.004F, 1.5F, 50.0F, 100.0F, 130.0F, 5000.0F, 500'000.0F};
  const Values extensions{{}, 0.0F, 0.09F, 0.7F, 3.0F, 25.0F, 700.0F, 5000.0F};
  const Values weights{{}, 0.0F, 1.0F, -0.5F, 2.5F, 30.0F, -30.0F, 70.0F, -70.0F, 1000.0F};
  for (unsigned seed = 0; seed < 400; ++seed) {
    RandomSequences random(seed);
    const auto any_of = [&](const Values& values) { return values[random.below(values.size())]; };
    const PairwiseCosts costs{any_of(opens), any_of(extensions), any_of(weights)};
    const auto set = random.tie_heavy_set(5, seed % 5 == 0 ? 400 : 60);
    CAPTURE(seed, set);
    check_guide_tree(set, seed % 2 == 0 ? SequenceType::dna : SequenceType::protein, costs);
  }
}

TEST_CASE("hundreds of sequences are joined as in ClustalW, ties included") {
  for (unsigned seed = 0; seed < 16; ++seed) {
    RandomSequences random(seed);
    CAPTURE(seed);
    check_guide_tree(random.tie_heavy_set(100 + random.below(150), seed % 2 == 0 ? 6 : 30),
                     SequenceType::protein);
  }
  check_guide_tree(std::vector<std::string>(150, "WCW"), SequenceType::protein);
}

TEST_CASE("two long relatives share several threads, and give ClustalW's score") {
  RandomSequences random(1);
  const std::string ancestor = random.sequence("ACGT", 10'500);
  check_guide_tree({ancestor, random.relative(ancestor, "ACGT", 500)}, SequenceType::dna);
}

}  // namespace
}  // namespace p2hp::clustalw::test
