#include <catch2/catch.hpp>

#include "tests/fixtures/pool.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

TEST_CASE("a task is replayed here with its own inputs, and the job is left as it is") {
  Pool pool;
  Installation& worker = pool.join("worker", "pc1");
  const Installation& user = pool.server();
  write_file(pool.folder() / "in/a b.txt", "good");
  write_file(pool.folder() / "in/c.txt", "bad");
  write_file(pool.folder() / "shared", "+shared");
  const std::string script = R"(cat "$1" shared | tee "$2.out"; echo " $WORD"
grep -q good "$1" || { echo 'it is bad' >&2; exit 3; })";
  const std::string job = user.output_of({"run", "--detach", "--each", "in/*.txt", "--input",
                                          "shared", "--env", "WORD={stem}", "--output", "*.out",
                                          "--", "sh", "-c", script, "_", "{}", "{stem}"});
  CHECK(user.p2hp({"wait", job}).status == 1);
  worker.kill_node();
  for (const char* input : {"in", "shared"}) fs::remove_all(pool.folder() / input);
  const std::string before = user.output_of({"jobs", "--json"});

  const Finished failed = user.p2hp({"replay", job, "2"});
  CHECK(failed.status == 1);
  CHECK(failed.out == "bad+shared c\n");
  CHECK_THAT(failed.err, Contains("it is bad") && Contains("exit status 3"));

  write_file(pool.folder() / "a b.out", "mine");
  CHECK(user.p2hp({"replay", job, "1"}).status == 1);
  CHECK(read_file(pool.folder() / "a b.out") == "mine");
  CHECK(user.output_of({"replay", job, "1", "--to", "again"}) == "good+shared a b");
  CHECK(read_file(pool.folder() / "again/a b.out") == "good+shared");

  const std::string line = user.output_of({"replay", job, "1", "--unpack", "--to", "bench"});
  CHECK(run({{"bash", "-c", line}, {}, pool.folder() / "bench"}).out == "good+shared a b\n");
  CHECK(user.p2hp({"replay", job, "3"}).status == 2);
  CHECK(user.output_of({"jobs", "--json"}) == before);
}

}  // namespace
}  // namespace p2hp::test
