#include <catch2/catch.hpp>

#include "tests/end_to_end/software/isolated_worker.hpp"

namespace p2hp::test {

// Bison has the paths of its skeletons and of m4 compiled in, and `yacc` is a script that names it.
TEST_CASE("a program from a conda environment in a home folder runs on a worker that lacks it") {
  if (run({{"sh", "-c", "command -v micromamba"}}).status != 0) {
    WARN("skipped: micromamba is not on the PATH");
    return;
  }
  const TemporaryFolder downloads;
  const TemporaryFolder home;
  const fs::path environment = home / "envs/parsers";
  const Finished created =
      run({{"micromamba", "create", "--yes", "--root-prefix", downloads.path(), "--prefix",
            environment, "--override-channels", "--channel", "conda-forge", "bison"}});
  INFO(created.err);
  REQUIRE(created.status == 0);
  const std::string grammar = "%%\nlist: | list 'a';\n";
  const std::string script = "yacc grammar.y && cksum < y.tab.c";
  write_file(home / "grammar.y", grammar);
  const Finished local = run(
      {{"sh", "-c", script}, {{"PATH", environment.native() + "/bin:/usr/bin:/bin"}}, home.path()});
  REQUIRE(local.status == 0);

  for (const std::string& isolation : isolations()) {
    CAPTURE(isolation);
    Pool pool;
    write_file(pool.folder() / "grammar.y", grammar);
    const std::string job =
        submit_and_hide(pool,
                        {"--software", environment, "--input", "grammar.y", "--", "sh", "-c",
                         "test -d $CONDA_PREFIX/conda-meta && " + script},
                        environment);
    IsolatedWorker worker(pool, isolation);
    worker.join();
    CHECK(output_when_done(pool, job) + "\n" == local.out);
    fs::rename(pool.folder() / "hidden", environment);
  }
}

}  // namespace p2hp::test
