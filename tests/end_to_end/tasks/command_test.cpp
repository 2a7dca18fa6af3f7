#include "fdtp/values/digest.hpp"
#include "observations.hpp"
#include "tests/end_to_end/use/reports.hpp"
#include "tests/end_to_end/use/sleepers.hpp"
#include "tests/fixtures/manual.hpp"
#include "tests/fixtures/shell.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

/// A server with two slots, and its owner.
class Commands {
 public:
  Finished run(const Words& flags, const std::string& text) {
    return user.p2hp(Words{"run"} + flags + script(text));
  }
  std::string detach(const Words& flags, const std::string& text) {
    return user.output_of(Words{"run", "--detach"} + flags + script(text));
  }

  explicit Commands(const std::string& slots = "2") : pool({"--slots", slots}) {}

  Pool pool;
  Installation& user = pool.server();
};

class CommandsWithoutWorkers : public Commands {
 public:
  CommandsWithoutWorkers() : Commands("0") {}
};

TEST_CASE_METHOD(Commands, "a command that goes on holds up none of the short ones around it") {
  const std::string job = detach({"--array", "1-600"}, "[ $1 != 300 ] || exec sleep 600; echo $1");
  CHECK(eventually([&] { return column(user, {"jobs"}, "succeeded") == Words{"599"}; }));
  std::string expected;
  for (int task = 1; task <= 600; ++task)
    expected += task == 300 ? "" : std::to_string(task) + "\n";
  CHECK(user.p2hp({"get", job}).out == expected);
}

TEST_CASE_METHOD(Commands,
                 "a task has its job's variables, and its cores for threading libraries") {
  const std::string script =
      "echo $OMP_NUM_THREADS $OPENBLAS_NUM_THREADS $MKL_NUM_THREADS $NUMEXPR_NUM_THREADS "
      "$VECLIB_MAXIMUM_THREADS $BLIS_NUM_THREADS $JULIA_NUM_THREADS $RAYON_NUM_THREADS $GOMAXPROCS "
      "$P2HP_CORES \"$SEED\"; touch \"$HOME/a\" \"$TMPDIR/b\"";
  CHECK(run({}, script).out == "1 1 1 1 1 1 1 1 1 1 \n");
  const Finished wide = run({"--cores", "2", "--array", "7-8", "--sweep", "rate=0.5", "--env",
                             "SEED={} at {rate}", "--env", "MKL_NUM_THREADS=9"},
                            script);
  CHECK(wide.out == "2 2 9 2 2 2 2 2 2 2 7 at 0.5\n2 2 9 2 2 2 2 2 2 2 8 at 0.5\n");
  CHECK(wide.status == 0);
}

TEST_CASE_METHOD(Commands, "a task past its time or disk is ended, and the others finish") {
  const Finished slow =
      run({"--array", "0,1000", "--time", "2s", "--retries", "0"}, "sleep $1; echo woke");
  CHECK(slow.out == "woke\n");
  CHECK_THAT(slow.err, Contains("task 1000") && Contains("limit of 2"));

  const Finished large = run({"--array", "1,200", "--disk", "20M", "--retries", "0"},
                             "head -c $1M /dev/zero > file; sleep $(($1 / 2)); echo wrote");
  CHECK(large.out == "wrote\n");
  CHECK_THAT(large.err, Contains("task 200") && Contains("disk space than its limit"));
}

TEST_CASE_METHOD(Commands, "a task that runs out of memory gets more, at no cost in retries") {
  const std::string job = detach({"--memory", "40M", "--retries", "0"},
                                 "head -c 100M /dev/zero | (sleep 0.1; tail -c 100M) | "
                                 "(head -c 1 > /dev/null; sleep 1; wc -c)");
  CHECK(user.p2hp({"wait", job}).status == 0);
  CHECK(std::stoul(user.output_of({"get", job})) > 99 * limits::mebibyte);
}

TEST_CASE_METHOD(Commands, "J3: bytes that are no text come back whole, on both streams") {
  const std::string bytes = random_bytes(300'000, 1);
  write_file(pool.folder() / "bytes", bytes);
  const std::string job = detach({"--input", "bytes"}, "cat bytes; cat bytes >&2");
  user.output_of({"wait", job});
  const Finished logs = user.p2hp({"logs", job, "1"});
  CHECK((user.p2hp({"get", job}).out == bytes));
  CHECK((logs.err.find(bytes) != std::string::npos));
}

TEST_CASE_METHOD(CommandsWithoutWorkers, "J3: a gigabyte printed grows no process by 64 MiB") {
  pool.join("worker", "pc1");
  const std::string print = "yes 0123456789abcde | head -c 1000000000";
  MemoryWatch memory;
  const Finished piped = test::run(user.command(
      {"sh", "-c", "\"$0\" run -- sh -c \"$1; $1 | head -c 100M >&2\" | cksum; eval \"$1\" | cksum",
       built_program("p2hp"), print}));
  memory.check_growth(4);  // server, worker, launcher and client
  REQUIRE_THAT(piped.out, Contains(" 1000000000\n"));
  CHECK(piped.out.substr(0, piped.out.size() / 2) == piped.out.substr(piped.out.size() / 2));
}

TEST_CASE_METHOD(Commands, "J4: odd names reach their tasks, and come back on their outputs") {
  const Words names = {"-n", "a b", "it's \"so\"", "new\nline", "*[x]\\{}", "данные 表"};
  for (const std::string& name : names) write_file(pool.folder() / "in" / (name + ".txt"), name);
  const Finished done = run({"--each", "in", "--output", "{stem}.out", "--to", "out", "--env",
                             "STEM={stem}", "--retries", "0"},
                            "cat \"$1\" > \"./$STEM.out\"");
  CHECK(done.status == 0);
  CHECK(names_in(pool.folder() / "out").size() == names.size());
  for (const std::string& name : names) {
    CHECK(read_file(pool.folder() / "out" / (name + ".out")) == name);
  }
}

TEST_CASE_METHOD(Commands,
                 "J4: a line of 100 KB is one argument, unless the command grows too long") {
  const std::string line = std::string(50'000, 'a') + " '$(x)' " + std::string(50'000, 'b');
  write_file(pool.folder() / "lines", line + "\nshort\n");
  CHECK((run({"--each-line", "lines"}, "printf '%s\\n' \"$1\"").out == line + "\nshort\n"));

  const Finished repeated =
      user.p2hp(Words{"run", "--each-line", "lines", "--", "echo"} + Words(20, "{}"));
  CHECK_THAT(repeated.out, Catch::StartsWith("short short"));
  CHECK_THAT(repeated.err, Contains("task 1") && Contains("pass the input in a file"));
}

TEST_CASE_METHOD(CommandsWithoutWorkers, "a worker ends a task at its hard deadline by itself") {
  pool.join("worker", "pc1");
  const Sleepers sleepers;
  user.output_of(Words{"run", "--detach", "--array", "1", "--by", "5s", "--hard"} +
                 sleepers.command());
  REQUIRE(sleepers.starts(1));
  user.kill_node();
  CHECK(sleepers.ends(1));
}

TEST_CASE_METHOD(Commands, "outputs enter the cache, and finished tasks' files leave their job") {
  for (int i = 0; i < 30; ++i) {
    write_file(pool.folder() / "in" / std::to_string(i), "input " + std::to_string(i));
  }
  write_file(pool.folder() / "in/last", "waits");
  const std::string job = detach({"--each", "in", "--output", "out"},
                                 "[ $1 = in/last ] && sleep 1000; (cat $1; echo) > out");
  REQUIRE(eventually([&] { return job_record(user, job)["succeeded"] == "30"; }));
  const fs::path worker = user.home() / "worker";
  const fs::path folder = worker / "jobs" / *names_in(worker / "jobs").begin();
  CHECK(eventually([&] {
    return names_in(folder / "held") == std::set{Digest::of("waits").hex()} &&
           names_in(folder / "drafts").empty();
  }));
  CHECK(names_in(worker / "cache/blobs").contains(Digest::of("input 7\n").hex()));
}

/// A run that finds a checkpoint prints it and ends.
constexpr const char* resume = "[ -e saved/state ] && exec cat saved/state; ";

TEST_CASE_METHOD(CommandsWithoutWorkers, "a checkpoint follows a command when its PC dies") {
  Installation& first = pool.join("worker", "pc1");
  const std::string job =
      detach({"--checkpoint", "saved/state", "--checkpoint-every", "100ms", "--retries", "0"},
             resume + std::string("while sleep 0.1; do echo $((n += 1)) > new; mv new saved/state; "
                                  "done"));
  REQUIRE(checkpoint_is_stored(user));
  first.kill_node();
  pool.join("worker", "pc2");
  user.output_of({"wait", job});
  CHECK(std::stoi(user.output_of({"get", job})) > 0);
}

TEST_CASE_METHOD(CommandsWithoutWorkers, "a worker that is stopped saves a last checkpoint") {
  Installation& first = pool.join("worker", "pc1");
  const std::string job =
      detach({"--checkpoint", "saved/state", "--checkpoint-every", "1h", "--retries", "0"},
             resume + std::string("echo 42 > saved/state; echo written; sleep 1000"));
  REQUIRE(eventually([&] { return user.p2hp({"logs", job, "1"}).out == "written\n"; }));
  first.output_of({"down"});
  pool.join("worker", "pc2");
  user.output_of({"wait", job});
  CHECK(user.output_of({"get", job}) == "42");
}

TEST_CASE_METHOD(Commands,
                 "each failed try leaves its checkpoint to the next, as the manual shows") {
  const std::string example = code_block("docs/tasks.md", "p2hp run --checkpoint");
  const Finished done = test::run(user.command({"sh", "-c", built_program("") + example}));
  CHECK(done.out == "reached 30\n");
}

TEST_CASE_METHOD(Commands, "a file can be both a checkpoint and an output") {
  const Finished done =
      run({"--checkpoint", "log", "--output", "log"}, "[ -e log ] || { echo kept > log; exit 1; }");
  CHECK(done.status == 0);
  CHECK(read_file(pool.folder() / "log") == "kept\n");
}

TEST_CASE_METHOD(Commands, "a validator finds both results, with their files, in a and b") {
  pool.join("worker", "other", {}, {"--volunteer", "other"});
  write_file(
      pool.folder() / "match",
      "for r in a b; do [ $(wc -c < $r/stdout) = $1 ] && grep x $r/files/out/file || exit 1; "
      "done; ! cmp a/stdout b/stdout");
  const auto status = [&](const std::string& printed, const std::string& expected) {
    return run({"--check", "2/2", "--retries", "0", "--input", "match", "--output", "out/file",
                "--validator", "sh match " + expected},
               "echo x > out/file; head -c " + printed + " /dev/urandom")
        .status;
  };
  CHECK(status("16", "16") == 0);
  CHECK(status("100000", "100000") == 0);
  CHECK(status("16", "17") == 1);
}

}  // namespace
}  // namespace p2hp::test
