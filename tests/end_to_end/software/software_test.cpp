#include <catch2/catch.hpp>

#include "tests/end_to_end/software/isolated_worker.hpp"
#include "tests/fixtures/shell.hpp"

namespace p2hp::test {
namespace {

std::string shell(const fs::path& folder, const std::string& script) {
  return output_of_success(run({{"sh", "-ec", "umask 022; " + script}, {}, folder}));
}

}  // namespace

TEST_CASE("a virtual environment runs on a worker that lacks it") {
  const std::string isolation = GENERATE(from_range(isolations()));
  CAPTURE(isolation);
  Pool pool;
  shell(pool.folder(), R"(/usr/bin/python3 -m venv --without-pip env
echo 'word = "shipped"' > $(echo env/lib/python*/site-packages)/own.py
printf '#!%s\n' $PWD/env/bin/python > env/bin/greet
echo 'import os, own, sys; print(own.word, sys.argv[1], sys.prefix == os.environ["VIRTUAL_ENV"])' >> env/bin/greet
chmod +x env/bin/greet)");
  const std::string job = submit_and_hide(
      pool, {"--software", "env", "--array", "1-3", "--", "greet", "{}"}, pool.folder() / "env");
  IsolatedWorker worker(pool, isolation);
  worker.join();
  CHECK(output_when_done(pool, job) == "shipped 1 True\nshipped 2 True\nshipped 3 True");
}

TEST_CASE("software that the owner shares is used in place, and only while it is shared") {
  const std::string isolation = GENERATE(from_range(isolations()));
  CAPTURE(isolation);
  Pool pool;
  const fs::path tools = pool.folder() / "tools";
  // Only the owner's copy has the inode that the test sees.
  const std::string inode = shell(pool.folder(),
                                  "mkdir -p tools/bin; echo 'stat -c %i $0' > tools/bin/tool; "
                                  "chmod +x tools/bin/tool; stat -c %i tools/bin/tool");
  const std::string needing = [&] {
    fs::rename(tools, pool.folder() / "hidden");
    std::string job = pool.server().output_of(
        {"run", "--detach", "--software", tools, "--tag", "lab", "--", "tool"});
    fs::rename(pool.folder() / "hidden", tools);
    return job;
  }();
  IsolatedWorker worker(pool, isolation);
  worker.join();
  const Words shipping = {"run", "--software", tools, "--", "tool"};
  CHECK(pool.server().output_of(shipping) + "\n" != inode);

  worker.output_of({"prefs", "share", "tools"});
  worker.output_of({"prefs", "tag", "lab"});
  CHECK(output_when_done(pool, needing) + "\n" == inode);
  CHECK(pool.server().output_of(shipping) + "\n" == inode);

  worker.output_of({"prefs", "unshare", "tools/"});
  CHECK(eventually([&] { return pool.server().output_of(shipping) + "\n" != inode; }));
}

TEST_CASE("blastp over a split query file finds the hits of one local run") {
  const std::string isolation = GENERATE(from_range(isolations()));
  CAPTURE(isolation);
  Pool pool;
  fs::copy_file(source_file("apps/clustalw/data/proteins-100-a.fasta"), pool.folder() / "all.fa");
  const std::string local =
      shell(pool.folder(), R"(makeblastdb -in all.fa -dbtype prot -out db/proteins > log
awk '/^>/ { records++ } records <= 22' all.fa > queries.fa
blastp -db db/proteins -outfmt 6 -query queries.fa)");
  REQUIRE(std::ranges::count(local, '\n') > 22);
  IsolatedWorker worker(pool, isolation);
  worker.join();
  const std::string pooled = pool.server().output_of(
      {"run", "--split-fasta", "queries.fa:5", "--input", "db", "--needs", "blastp", "--", "blastp",
       "-db", "db/proteins", "-outfmt", "6", "-query", "{}"});
  CHECK((pooled + "\n" == local));
}

TEST_CASE("preferences are listed, kept once and taken away, and a private pool heeds them") {
  const TemporaryFolder folder;
  const Installation pc(folder / "home", folder.path());
  shell(folder.path(), "mkdir 'a b'");
  CHECK_THAT(pc.output_of({"prefs"}), !Catch::Contains("\ntag"));
  for (const char* tag : {"gpu", "gpu", "lab"}) pc.output_of({"prefs", "tag", tag});
  pc.output_of({"prefs", "share", "./a b/"});
  pc.output_of({"prefs", "untag", "lab"});
  CHECK_THAT(pc.output_of({"prefs"}),
             Catch::EndsWith("\n\nshare  " + (folder / "a b").native() + "\ntag    gpu"));
  CHECK_THAT(pc.output_of({"prefs", "--json"}), Catch::Contains("\"tags\": [\n    \"gpu\"\n  ]"));
  CHECK(pc.output_of({"run", "--tag", "gpu", "--", "echo", "tagged"}) == "tagged");

  fs::remove(folder / "a b");
  CHECK_THAT(pc.p2hp({"prefs"}).err, Catch::Contains("prefs:2: cannot share"));
  pc.output_of({"prefs", "unshare", "a b"});
  CHECK(pc.p2hp({"prefs"}).err.empty());
}

TEST_CASE("a preference that would expose the owner, or makes no sense, is refused") {
  const TemporaryFolder folder;
  const Installation pc(folder / "state/p2hp", folder.path(),
                        {"env", "HOME=" + (folder / "users/ann").native()});
  shell(folder.path(), "mkdir -p state/p2hp/keys users/ann/env; ln -s state link");
  const auto refusal = [&](const Words& words) {
    const Finished finished = pc.p2hp(Words{"prefs"} + words);
    CHECK(finished.status == 2);
    return finished.err;
  };
  for (const char* path : {"state", "state/p2hp", "state/p2hp/keys", "link"}) {
    CHECK_THAT(refusal({"share", path}), Catch::Contains("P2HP's keys"));
  }
  for (const char* path : {"users", "users/ann", "users/ann/env/.."}) {
    CHECK_THAT(refusal({"share", path}), Catch::Contains("your whole home"));
  }
  fs::create_directories(folder / "users/ann/.ssh");
  CHECK_THAT(refusal({"share", "users/ann/.ssh"}), Catch::Contains("could read the keys"));
  CHECK_THAT(refusal({"share", "/"}), Catch::Contains("the whole PC"));
  CHECK_THAT(refusal({"share", "/proc"}), Catch::Contains("tasks have their own folder there"));
  CHECK_THAT(refusal({"share", "none"}), Catch::Contains("no such folder"));
  CHECK_THAT(refusal({"tag", "a\nshare /"}), Catch::Contains("must be one word"));
  CHECK_THAT(refusal({"untag", "gpu"}), Catch::Contains("there is no tag \"gpu\""));
  CHECK_THAT(refusal({"colour", "red"}), Catch::Contains("hand-back, share, unshare, tag, untag"));
  CHECK_THAT(refusal({"untag"}), Catch::Contains("needs a value"));
  CHECK_FALSE(fs::exists(folder / "state/p2hp/prefs"));
  pc.output_of({"prefs", "share", "users/ann/env"});
}

}  // namespace p2hp::test
