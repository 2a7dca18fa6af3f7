#include <catch2/catch.hpp>
#include <p2hp/error.hpp>

#include <sstream>

#include "apps/clustalw/command/stages.hpp"
#include "tests/fixtures/process.hpp"
#include "tests/unit/clustalw/local_run.hpp"

namespace p2hp::clustalw::test {
namespace {

using Arguments = std::vector<std::string>;
using Catch::Contains;
using p2hp::test::write_file;

constexpr std::string_view two_sequences = ">a\nMKVLAWCW\n>b\nMKVIAWCW\n";
constexpr std::string_view their_tree = "(a:0.0625,b:0.0625);\n";

Arguments files(const fs::path& input, const fs::path& tree) {
  return {"-infile=" + input.string(), "-newtree=" + tree.string()};
}

std::string refusal_of(const Arguments& arguments) {
  try {
    run_locally(arguments);
  } catch (const Error& error) {
    CHECK(error.exit_status() == 2);
    return error.what();
  }
  return "accepted";
}

TEST_CASE("flags take any letter case, and file names keep theirs") {
  const Options options = parse_options(Arguments{"-INFILE=In=1.fa", "-NewTree=T.dnd", "-Type=Dna",
                                                  "-QUIET", "--pairs-per-task", "7"});
  CHECK(options.input_file == "In=1.fa");
  CHECK(options.tree_file == "T.dnd");
  CHECK(options.type == SequenceType::dna);
  CHECK(options.quiet);
  CHECK(options.pairs_per_task == 7);
  CHECK(parse_options(Arguments{"--help"}).help);
}

TEST_CASE("wrong usage is refused by name") {
  const auto [arguments, cause] = GENERATE(table<Arguments, std::string>({
      {{"-quiet"}, "add -infile=FILE"},
      {{"-infile=a"}, "only the guide tree is built so far"},
      {{"-infile=a", "-newtree=b", "-GapOpen=3"}, "-GapOpen is not supported"},
      {{"-infile=a", "-newtree=b", "-align"}, "-align is not supported"},
      {{"-infile", "a"}, "-infile needs a value"},
      {{"a.fasta"}, "unexpected argument \"a.fasta\""},
      {{"-type=rna"}, "PROTEIN or DNA, not \"rna\""},
      {{"-quiet=no"}, "-quiet takes no value"},
      {{"--pairs-per-task"}, "--pairs-per-task needs a value"},
      {{"--pairs-per-task=0"}, "from 1 up"},
      {{"--pairs-per-task", "-3"}, "from 1 up"},
      {{"--pairs-per-task=2x"}, "from 1 up"},
  }));
  CHECK_THAT(refusal_of(arguments), Contains(cause));
}

TEST_CASE("the result does not depend on the pairs per task") {
  const TemporaryFolder folder;
  Arguments arguments = files(fs::path(CLUSTALW_SAMPLES) / "families/sh3.fasta", folder / "tree");
  const std::string console = run_locally(arguments);
  const std::string tree = read_file(folder / "tree");
  arguments.push_back("--pairs-per-task=" + std::to_string(GENERATE(1, 7, 1000)));
  CHECK(run_locally(arguments) == console);
  CHECK(read_file(folder / "tree") == tree);
}

TEST_CASE("a missing, empty or unreadable input writes nothing") {
  const TemporaryFolder folder;
  write_file(folder / "empty", "");
  CHECK_THAT(refusal_of(files(folder / "gone", folder / "tree")), Contains("gone: cannot read"));
  CHECK_THAT(refusal_of(files(folder / "empty", folder / "tree")), Contains("empty:1: "));
  CHECK_THAT(refusal_of(files(folder.path(), folder / "tree")), Contains("Is a directory"));
  CHECK(!fs::exists(folder / "tree"));
}

TEST_CASE("the input is never overwritten, under any of its names") {
  const TemporaryFolder folder;
  write_file(folder / "in", two_sequences);
  fs::create_symlink("in", folder / "symbolic");
  fs::create_hard_link(folder / "in", folder / "hard");
  const std::string name = GENERATE("in", "./in", "symbolic", "hard");
  CHECK_THAT(refusal_of(files(folder / "in", folder / name)), Contains("is the input file"));
  CHECK(read_file(folder / "in") == two_sequences);
}

TEST_CASE("a tree that cannot be written is refused as wrong usage") {
  const TemporaryFolder folder;
  write_file(folder / "in", two_sequences);
  const std::string name = GENERATE("gone/tree", "gone/../in", "in/tree", ".");
  CHECK_THAT(refusal_of(files(folder / "in", folder / name)), Contains("cannot write"));
  CHECK(read_file(folder / "in") == two_sequences);
}

TEST_CASE("an old tree survives a failed run, and is replaced through a link by a good one") {
  const TemporaryFolder folder;
  write_file(folder / "in", two_sequences);
  write_file(folder / "tree", "old");
  fs::create_symlink("tree", folder / "link");
  const Arguments arguments = files(folder / "in", folder / "link");

  const PairwiseStage failing = [](auto, auto) -> PairTable<std::uint32_t> {
    throw Error(ErrorCode::unavailable, "no pool");
  };
  std::ostringstream out;
  CHECK_THROWS_WITH(run_stages(parse_options(arguments), failing, out), "no pool");
  CHECK(read_file(folder / "tree") == "old");

  run_locally(arguments);
  CHECK(read_file(folder / "tree") == their_tree);
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 3);
}

}  // namespace
}  // namespace p2hp::clustalw::test
