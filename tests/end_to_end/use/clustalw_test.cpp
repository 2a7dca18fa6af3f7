#include <catch2/catch.hpp>

#include <csignal>

#include "tests/end_to_end/use/either_pool.hpp"
#include "tests/end_to_end/use/reports.hpp"

namespace p2hp::test {
namespace {

struct Outcome {
  std::string console;
  std::string tree;
};

Outcome build_tree(const fs::path& folder, const Installation& user, const Words& program,
                   const std::string& set) {
  fs::copy_file(source_file("apps/clustalw/data/" + set + ".fasta"), folder / "in.fasta",
                fs::copy_options::overwrite_existing);
  fs::remove(folder / "tree.dnd");
  const Finished finished =
      run(user.command(program + Words{"-infile=in.fasta", "-newtree=tree.dnd"}));
  INFO(finished.err);
  REQUIRE(finished.status == 0);
  return {finished.out, read_file(folder / "tree.dnd")};
}

TEST_CASE("p2hp-clustalw gives ClustalW's console and tree, whatever the size of its subtasks") {
  Pool pool;
  pool.join("worker", "pc1");
  pool.join("worker", "pc2");
  const Words program = {built_program("p2hp-clustalw")};
  for (const char* set : {"dna/made1", "dna/opuntia", "families/fn3", "families/globins45",
                          "families/glyco-hydro-1", "families/patched", "families/sh3"}) {
    const Outcome expected = build_tree(pool.folder(), pool.server(), {"clustalw"}, set);
    for (const Words& flags :
         {Words{}, Words{"--pairs-per-task", "1"}, Words{"--pairs-per-task=17"},
          Words{"--pairs-per-task", "1000000"}}) {
      CAPTURE(set, flags);
      const Outcome outcome = build_tree(pool.folder(), pool.server(), program + flags, set);
      CHECK(outcome.console == expected.console);
      CHECK(outcome.tree == expected.tree);
    }
  }
  CHECK(report(pool.server(), {"jobs"}).empty());
}

TEST_CASE("p2hp-clustalw makes a subtask of so many pairs, and Ctrl-C leaves no job behind") {
  Pool pool;
  const std::string sequences = source_file("apps/clustalw/data/families/sh3.fasta");  // 190 pairs
  for (const auto& [pairs, tasks] : {std::pair{"1", "190"}, {"17", "12"}, {"1000000", "1"}}) {
    Process waiting(pool.server().command({built_program("p2hp-clustalw"), "-infile=" + sequences,
                                           "-newtree=tree.dnd", "--pairs-per-task", pairs}));
    const Words expected = {tasks};
    CHECK(eventually([&] { return column(pool.server(), {"jobs"}, "tasks") == expected; }));
    waiting.signal(SIGINT);
    CHECK(waiting.wait().status == 128 + SIGINT);
    CHECK(report(pool.server(), {"jobs"}).empty());
    CHECK_FALSE(fs::exists(pool.folder() / "tree.dnd"));
  }
}

TEST_CASE_METHOD(EitherPool, "a missing or empty FASTA file is an error, and the next run works") {
  const std::string program = built_program("p2hp-clustalw");
  write_file(folder / "empty.fasta", "");
  check_error(run(user.command({program, "-infile=missing.fasta", "-newtree=tree.dnd"})), 2,
              "missing.fasta: cannot read");
  check_error(run(user.command({program, "-infile=empty.fasta", "-newtree=tree.dnd"})), 2,
              "the file is empty");
  CHECK_FALSE(fs::exists(folder / "tree.dnd"));
  CHECK(report(user, {"jobs"}).empty());

  CHECK(build_tree(folder.path(), user, {program}, "families/sh3").tree ==
        build_tree(folder.path(), user, {"clustalw"}, "families/sh3").tree);
}

}  // namespace
}  // namespace p2hp::test
