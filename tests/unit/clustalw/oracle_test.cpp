// Compares the console output and the tree with those of the real ClustalW 2.1.

#include <catch2/catch.hpp>

#include "tests/fixtures/process.hpp"
#include "tests/unit/clustalw/local_run.hpp"
#include "tests/unit/clustalw/random_sequences.hpp"

namespace p2hp::clustalw::test {
namespace {

using p2hp::test::write_file;

void check_against_clustalw(const std::string& fasta, std::vector<std::string> flags = {}) {
  const TemporaryFolder folder;
  write_file(folder / "in.fasta", fasta);
  flags.push_back("-infile=" + (folder / "in.fasta").string());
  flags.push_back("-newtree=" + (folder / "tree.dnd").string());

  p2hp::test::Command command{flags};
  command.argv.insert(command.argv.begin(), "clustalw");
  const p2hp::test::Finished expected = p2hp::test::run(command);
  INFO("These tests need Debian's clustalw on the PATH. It said: " << expected.err);
  REQUIRE(expected.status == 0);
  const std::string expected_tree = read_file(folder / "tree.dnd");

  for (const Kernel& kernel : supported_kernels()) {
    CAPTURE(kernel.instruction_set);
    fs::remove(folder / "tree.dnd");
    REQUIRE(run_locally(flags, kernel) == expected.out);
    REQUIRE(read_file(folder / "tree.dnd") == expected_tree);
  }
}

TEST_CASE("real families give ClustalW's output") {
  const std::string name =
      GENERATE("families/fn3", "families/globins45", "families/glyco-hydro-1", "families/patched",
               "families/sh3", "families/smc-n", "dna/made1", "dna/opuntia");
  CAPTURE(name);
  check_against_clustalw(read_file(fs::path(CLUSTALW_SAMPLES) / (name + ".fasta")));
}

TEST_CASE("long unrelated proteins give ClustalW's output") {
  const std::string all = read_file(fs::path(CLUSTALW_SAMPLES) / "proteins-100-a.fasta");
  check_against_clustalw(all.substr(0, all.find("\n>", 12'000) + 1));
}

TEST_CASE("sets full of ties give ClustalW's output") {
  for (unsigned seed = 0; seed < 200; ++seed) {
    RandomSequences random(seed);
    const std::size_t count = 2 + random.below(14);
    std::string fasta;
    int number = 0;
    for (const std::string& sequence : random.tie_heavy_set(count, seed % 2 == 0 ? 12 : 120)) {
      fasta += ">s" + std::to_string(++number) + "\n" + sequence + "\n";
    }
    CAPTURE(seed, fasta);
    check_against_clustalw(fasta);
  }
}

TEST_CASE("-type and -quiet act as in ClustalW") {
  using Flags = std::vector<std::string>;
  const Flags flags = GENERATE(Flags{"-TYPE=protein"}, Flags{"-type=DNA"}, Flags{"-quiet"},
                               Flags{"-Quiet", "-type=dna"});
  const std::string name = GENERATE("families/sh3.fasta", "dna/made1.fasta");
  CAPTURE(name, flags);
  check_against_clustalw(read_file(fs::path(CLUSTALW_SAMPLES) / name), flags);
}

TEST_CASE("odd names and residues are read as in ClustalW") {
  check_against_clustalw(
      ">first(a,b):c;d description\nMKV*LJ 12 aw.~c\n>  spaced\nMK--VLAWC\n"
      ">tab\tbed more\nOUBZXMKV\n>caf\xC3\xA9\t\nMKVLWW\n>gaps\n----\n>" +
      std::string(200, 'n') + "\nMKVLAW\n");
}

TEST_CASE("the type is guessed as in ClustalW, on both sides of 85 percent") {
  const std::string second = GENERATE("ACGTUNACGTACGTACG--EEE", "ACGTUNACGTACGTAC--EEEE", "---");
  check_against_clustalw(">a\nACGTACGTACGTEEACG\n>b\n" + second + "\n");
}

TEST_CASE("a length of six digits is printed as in ClustalW") {
  check_against_clustalw(">a-name-of-some-length\n" + RandomSequences(1).sequence("ACGT", 100'000) +
                         "\n>b\nACGTACGT\n");
}

}  // namespace
}  // namespace p2hp::clustalw::test
