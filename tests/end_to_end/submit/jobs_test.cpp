#include <csignal>

#include "submitter.hpp"
#include "tests/fixtures/manual.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

const std::string chain = R"(retries = 0
[[step]]
name = "make"
array = "1-3"
command = ["sh", "-c", "echo made $1; echo $1 > $1.n", "_", "{}"]
output = "*.n"
[[step]]
name = "square"
each_from = "make"
command = ["sh", "-c", "echo $(( $(cat $1) * $(cat $1) )) > $2.sq", "_", "{}", "{stem}"]
output = "{stem}.sq"
[[step]]
input_from = ["make", "square"]
sweep.kind = ["n", "sq"]
command = ["sh", "-c", "echo joined; cat *.{kind} > all-{kind}"]
output = "all-*"
)";

TEST_CASE_METHOD(Submitter, "the examples of the manual run as they stand") {
  const std::string page = GENERATE("docs/jobfile.md", "docs/tutorial-commands.md");
  std::string printed;
  for (const CodeBlock& block : code_blocks(page)) {
    CAPTURE(page, block.text);
    if (block.language == "text") {
      CHECK(printed == block.text);
    } else if (block.language == "sh") {
      printed = output_of(block.text);
    } else {
      REQUIRE_FALSE(block.file.empty());
      write(block.file, block.text);
    }
  }
  CHECK_FALSE(printed.empty());
}

TEST_CASE_METHOD(Submitter, "the reference has every flag") {
  const std::string reference = read_file(source_file("docs/jobfile.md"));
  std::istringstream flags(output_of("p2hp run --help | grep -oE '^ +--[a-z-]+'"));
  int count = 0;
  for (std::string flag; flags >> flag; ++count) CHECK_THAT(reference, Contains("`" + flag + "`"));
  CHECK(count > 25);
}

TEST_CASE_METHOD(Submitter, "each step's outputs feed the next, also in a detached chain") {
  write("job.toml", chain);
  const std::string line = GENERATE("p2hp submit job.toml --to out",
                                    "job=$(p2hp submit job.toml --detach); p2hp wait $job; "
                                    "p2hp get $job --to out");
  CHECK(output_of(line) == "made 1\nmade 2\nmade 3\njoined\njoined\n");
  CHECK(output_of("cd out; grep . *") ==
        "all-n:1\nall-n:2\nall-n:3\nall-sq:1\nall-sq:4\nall-sq:9\n");
  CHECK(report(user, {"jobs"}).size() == 1);
}

TEST_CASE("a chain stops at a step that fails, and retry runs the rest") {
  Pool pool;
  const Installation& user = pool.server();
  Installation& worker = pool.join("worker", "pc1");
  // The first step fails until the PC's owner mends the software that they share.
  const fs::path shared = pool.folder() / "shared";
  write_file(shared / "bin/unrelated", "");
  worker.output_of({"prefs", "share", shared});
  write_file(pool.folder() / "job.toml", "retries = 0\nsoftware = '" + shared.string() + R"('
[[step]]
name = "first"
array = "1-2"
command = ["sh", "-c", "[ $0 = 1 ] || mended && echo $0 > $0.n", "{}"]
output = "*.n"
[[step]]
input_from = "first"
command = ["cat", "1.n", "2.n"])");
  fs::rename(shared, pool.folder() / "aside");
  const Finished submitted = user.p2hp({"submit", "job.toml", "--detach"});
  fs::rename(pool.folder() / "aside", shared);
  CHECK_THAT(submitted.err, Contains("is not on this PC") && Contains("p2hp prefs share"));
  const std::string job = submitted.out.substr(0, submitted.out.find('\n'));
  CHECK(user.p2hp({"wait", job}).status == 1);
  CHECK(user.p2hp({"get", job}).out.empty());

  write_file(shared / "bin/mended", "#!/bin/sh\n");
  fs::permissions(shared / "bin/mended", fs::perms::all);
  user.output_of({"retry", job});
  user.output_of({"wait", job});
  CHECK(user.output_of({"get", job}) == "1\n2");
}

TEST_CASE_METHOD(Submitter, "an interrupted submission or try leaves no job") {
  write("job.toml",
        "command = ['sleep', '{n}']\n[[step]]\nsweep.n = [600]\n[[step]]\n"
        "sweep.n = '1-100000000'");
  const Words flags = GENERATE(Words{"--detach"}, Words{"--try", "1"});
  const auto submitter = user.start_p2hp(Words{"submit", "job.toml"} + flags);
  REQUIRE(eventually([&] { return !report(user, {"jobs"}).empty(); }));
  submitter->signal(SIGTERM);
  const Finished finished = submitter->wait();
  CHECK(finished.status == 128 + SIGTERM);
  CHECK(finished.out.empty());
  CHECK(report(user, {"jobs"}).empty());
}

TEST_CASE_METHOD(Submitter, "--try reports on a sample from all over the job, and leaves nothing") {
  write("job.toml", R"(array = "1001-2000"
command = ["perl", "-e", "$x = 'a' x 1e8; select $u, $u, $u, 0.2; open F, '>made'"]
output = "made")");
  const Record tried = report(user, {"submit", "job.toml", "--try", "4", "--to", "out"}).at(0);
  CHECK(tried.at("tasks") == "1000");
  CHECK(tried.at("at_once") == "2");
  double seconds = 0;
  for (int part = 0; part < 4; ++part) {
    const std::string task = "tried/" + std::to_string(part);
    CHECK((std::stoi(tried.at(task + "/task")) - 1001) / 250 == part);
    CHECK(tried.at(task + "/values") == tried.at(task + "/task"));
    CHECK(std::stod(tried.at(task + "/seconds")) >= 0.2);
    CHECK(std::stod(tried.at(task + "/memory_bytes")) >= 1e8);
    CHECK(std::stod(tried.at(task + "/memory_bytes")) * 1.5 <=
          std::stod(tried.at("memory")) * (1 << 20));
    seconds += std::stod(tried.at(task + "/seconds"));
  }
  CHECK(std::stod(tried.at("estimate_seconds")) == Approx(seconds / 4 * 500));

  write("in/a", "fine");
  write("in/b", "bad\x1b[2J");
  const Finished mixed =
      shell("p2hp run --try 9 --each in -- sh -c 'grep fine $0 || ! cat $0 >&2' {}");
  CHECK(mixed.status == 1);
  CHECK_THAT(mixed.out, Contains("in/a") && Contains("Suggested: --memory ") && !Contains("fine"));
  CHECK_THAT(mixed.err, Contains("task 2 failed") && Contains("bad\\x1b[2J"));

  write("job.toml", chain);
  CHECK_THAT(output_of("p2hp submit job.toml --try 1"),
             Contains("first step") && Contains("3 tasks"));
  CHECK_THAT(output_of("p2hp run --try 2 --array 1-1000000000000 --by 1m -- true"),
             Contains("too long for its deadline"));
  CHECK_FALSE(fs::exists(pool.folder() / "out"));
  CHECK(report(user, {"jobs"}).empty());
}

TEST_CASE("--detach prints the id, and says what the user must know") {
  Pool pool;
  const Words detach = {"run", "--detach", "--to", "my out", "--needs", "no-such-tool", "true"};
  const Finished on_server = pool.server().p2hp(detach);
  CHECK(on_server.out == "1\n");
  CHECK_THAT(on_server.err, Contains("must stay on, since the pool's server runs on it") &&
                                Contains("`p2hp get 1 --to 'my out'`") &&
                                Contains("no worker is online"));

  pool.join("worker", "pc1");
  REQUIRE(worker_becomes(pool.server(), "pc1", "online"));
  const Installation& user = pool.join("user", "ada");
  // The warning waits only a moment for the worker to look.
  CHECK(
      eventually([&] { return user.p2hp(detach).err.find("no-such-tool") != std::string::npos; }));
  CHECK_THAT(user.p2hp(detach).err, Contains("must stay on"));

  CHECK(report(user, {"run", "--detach", "--json", "true"}).at(0).contains("id"));

  const Installation& alone = pool.add_home("alone");
  const Finished on_private = alone.p2hp({"run", "--detach", "true"});
  CHECK_THAT(on_private.err, Contains("must stay on, since the job runs on its private pool"));
  alone.output_of({"wait", "1"});
}

TEST_CASE_METHOD(Submitter, "software is shipped with its links, and with what it leans on") {
  output_of(R"(
mkdir -p env/bin base/{bin,lib/python3,conda-meta,pkgs,envs} tool/{bin,lib} data editable
mkdir -p env/lib/python3/site-packages
touch base/lib/python3/os.py base/pkgs/a base/envs/b tool/lib/c tool/secret data/d editable/e loose
printf '#!/bin/sh\necho "$0"\n' | tee base/bin/python tool/bin/tool > env/bin/own
chmod +x base/bin/python tool/bin/tool env/bin/own
echo "home = $PWD/base/bin" > env/pyvenv.cfg
echo "$PWD/editable" > env/lib/python3/site-packages/e.pth
ln -s "$PWD/base/bin/python" hop
ln -s "$PWD/hop" env/bin/python
ln -s ../../tool/bin/tool /bin/sh env/bin/
ln -s own env/bin/alias
ln -s ../data ../loose nowhere env/
ln -s .. env/up
)");
  const Finished finished = shell(R"(p2hp run --software env --env R="$PWD" -- sh -c '
ls; cd $R; readlink env/bin/alias env/nowhere env/bin/sh; python; tool
for f in base/pkgs base/envs tool/lib/c tool/secret env/data/d editable/e env/loose; do
  [ -e $f ] && echo $f; done; true' | sed "s,$PWD/,,")");
  CHECK(finished.out ==
        "own\nnowhere\n/bin/sh\nenv/bin/python\nenv/bin/tool\ntool/lib/c\nenv/data/d\neditable/e\n"
        "env/loose\n");
  CHECK_THAT(finished.err, Contains("/base\" too, since") && Contains("which is not shipped"));
  CHECK(output_of("p2hp run --software env -- ./env/bin/alias") ==
        (pool.folder() / "env/bin/alias").string() + "\n");
}

TEST_CASE_METHOD(Submitter, "an environment's program brings its environment") {
  write("v/pyvenv.cfg", "");
  write("v/share/word", "shipped\n");
  write("v/bin/tool", "#!/bin/sh\ncat \"$VIRTUAL_ENV/share/word\"\n");
  CHECK(output_of("chmod +x v/bin/tool; p2hp run -- v/bin/tool") == "shipped\n");
  CHECK(output_of("p2hp run --software v/bin -- tool") == "shipped\n");
  CHECK_THAT(shell("VIRTUAL_ENV=$PWD/v p2hp run -- tool").err,
             Catch::Contains("--software \"$VIRTUAL_ENV\""));
}

TEST_CASE_METHOD(Submitter, "compiled Python whose source has changed is not shipped") {
  CHECK(output_of(R"(
python3 -m venv --without-pip env
cd env/lib/python*/site-packages
echo 'print(1)' | tee same.py > edited.py
touch -d 2020-01-01 edited.py
python3 -m compileall -q .
echo 'print(2)' > edited.py
p2hp run --software ../../.. -- sh -c 'python -c "import edited"; ls $0 | cut -d. -f1' "$PWD/__pycache__"
)") == "2\nsame\n");
}

}  // namespace
}  // namespace p2hp::test
