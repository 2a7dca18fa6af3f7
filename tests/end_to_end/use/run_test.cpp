#include <sys/stat.h>

#include <catch2/catch.hpp>

#include "tests/end_to_end/use/either_pool.hpp"
#include "tests/end_to_end/use/reports.hpp"
#include "tests/end_to_end/use/sleepers.hpp"
#include "tests/fixtures/shell.hpp"
#include "tests/fixtures/text.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

void write_script(const fs::path& path, const std::string& text) {
  write_file(path, "#!/bin/sh\n" + text);
  fs::permissions(path, fs::perms::owner_all);
}

Words shell_tasks(const std::string& array, const std::string& text) {
  return Words{"--array", array} + script(text);
}

Words run_shell(const std::string& array, const std::string& script) {
  return Words{"run"} + shell_tasks(array, script);
}

/// A file that is fetched again is another file.
std::map<fs::path, ino_t> cached_files(const Installation& worker) {
  std::map<fs::path, ino_t> files;
  for (const auto& entry : fs::directory_iterator(worker.home() / "worker/cache/blobs")) {
    struct stat file{};
    checked(::stat(entry.path().c_str(), &file), "cannot read the cache");
    files[entry] = file.st_ino;
  }
  return files;
}

TEST_CASE_METHOD(EitherPool, "run and submit print the squares in order") {
  std::string squares;
  for (int number = 1; number <= 1000; ++number) squares += std::to_string(number * number) + "\n";
  write_file(folder / "job.toml", R"toml(name = "squares"
command = ["sh", "-c", "echo $(( $1 * $1 ))", "_", "{}"]
array = "1-1000"
retries = 2
)toml");
  for (const Words& command :
       {run_shell("1-1000", "echo $(( $1 * $1 ))"), Words{"submit", "job.toml"}}) {
    const Finished finished = user.p2hp(command);
    CHECK(finished.status == 0);
    CHECK(finished.out == squares);
    CHECK_THAT(finished.err, !Contains("error"));
  }
}

TEST_CASE_METHOD(EitherPool, "output is in task order, whichever task ends first") {
  CHECK(user.output_of(run_shell("3,0-1,10-20:5", "[ $1 != 3 ] || sleep 0.3; printf '%s ' $1")) ==
        "3 0 1 10 15 20 ");
}

TEST_CASE_METHOD(EitherPool, "arguments arrive byte for byte, with {} replaced once") {
  const Words print = {"--", "printf", "[%s]"};
  CHECK(user.output_of(Words{"run", "--array", "7"} + print + Words{"{}", "a{}b{}", "{{}}"}) ==
        "[7][a7b7][{7}]");
  CHECK(user.output_of(Words{"run"} + print + Words{"{}"}) == "[{}]");

  const Words odd = {
      "",      "a b",      "$(echo x); `y` *",       "'\"\\", "line\nbreak", "--", "--help",
      "[a,b]", "\xff\xfe", std::string(100'000, 'x')};
  std::string expected;
  for (const std::string& word : odd) expected += "[" + word + "]";
  CHECK((user.output_of(Words{"run", "--array", "1"} + print + odd) == expected));
}

TEST_CASE_METHOD(EitherPool, "a command and its inputs are shipped") {
  write_script(folder / "work/bin/show", "echo $1; cat model.bin db/deep/table outside");
  write_file(folder / "work/model.bin", "model ");
  write_file(folder / "work/db/deep/table", "table ");
  write_file(folder / "outside", "outside\n");
  const std::string expected = "1\nmodel table outside\n2\nmodel table outside\n";

  Command in_work =
      user.command({built_program("p2hp"), "run", "--array", "1-2", "--input", "model.bin",
                    "--input", "db/", "--input", "../outside", "--", "./bin/show", "{}"});
  in_work.folder /= "work";
  CHECK(run(in_work).out == expected);

  // A JobFile's paths start at its own folder.
  write_file(folder / "work/job.toml", R"(command = ["bin/show", "{}"]
input = ["model.bin", "db", "../outside"]
array = "1-2")");
  CHECK(user.p2hp({"submit", "work/job.toml"}).out == expected);

  write_file(folder / "work/db/job.toml", "command = ['ls']\ninput = '..'");
  CHECK(user.output_of({"submit", "work/db/job.toml"}) == "work");
}

TEST_CASE_METHOD(EitherPool, "large and binary output is whole") {
  const std::string bytes = random_bytes(5'000'000, 3);
  write_file(folder / "bytes", bytes);
  const Finished finished =
      user.p2hp(Words{"run", "--input", "bytes"} +
                shell_tasks("5000000,0,16384,16385,1,5000000", "head -c $1 bytes"));
  CHECK(finished.status == 0);
  CHECK((finished.out ==
         bytes + bytes.substr(0, 16384) + bytes.substr(0, 16385) + bytes.substr(0, 1) + bytes));
}

TEST_CASE_METHOD(EitherPool, "a failing task is named with its cause, and the others count") {
  const Finished finished =
      user.p2hp(run_shell("11-13", "[ $1 = 12 ] && echo no luck >&2 && exit 3; echo $1"));
  CHECK(finished.status == 1);
  CHECK(finished.out == "11\n13\n");
  CHECK_THAT(finished.err,
             Contains("task 12 failed 3 times: exit status 3") && Contains("no luck"));

  check_error(user.p2hp({"run", "--retries", "0", "--", "no-such-program"}), 1,
              "failed: cannot run no-such-program");
  check_error(user.p2hp(run_shell("1", "kill -9 $$")), 1, "killed by signal 9");

  const Finished chatty = user.p2hp(run_shell("1", "echo a warning >&2"));
  CHECK(chatty.status == 0);
  CHECK_THAT(chatty.err, Contains("a warning\n"));
}

TEST_CASE_METHOD(EitherPool, "a task that fails by chance is retried, and printed once") {
  const Finished finished =
      user.p2hp(Words{"run", "--retries", "60"} +
                shell_tasks("1-30", "echo $1; [ $(od -An -N1 -tu1 /dev/urandom) -lt 128 ]"));
  CHECK(finished.status == 0);
  CHECK(finished.out == numbers(1, 30));
}

TEST_CASE_METHOD(EitherPool, "a detached job is waited for, read and removed") {
  const std::string job = user.output_of(Words{"run", "--detach", "--name", "some"} +
                                         shell_tasks("1-3", "echo $1; [ $1 != 2 ]"));
  CHECK(user.p2hp({"wait", job}).status == 1);
  const Record record = job_record(user, job);
  CHECK(record.at("name") == "some");
  CHECK(record.at("state") == "failed");
  CHECK(record.at("succeeded") == "2");
  CHECK(record.at("failed") == "1");
  for (int reading = 0; reading < 2; ++reading) {
    const Finished finished = user.p2hp({"get", job});
    CHECK(finished.status == 1);
    CHECK(finished.out == "1\n2\n3\n");
  }
  user.output_of({"rm", job});
  check_error(user.p2hp({"get", job}), 2, "there is no job");

  write_file(folder / "job.toml", R"(command = ["echo", "fine"])");
  const std::string next = user.output_of({"submit", "job.toml", "--detach"});
  CHECK(column(user, {"wait", next}, "state") == Words{"done"});
  CHECK(user.output_of({"get", next}) == "fine");
}

TEST_CASE_METHOD(EitherPool, "cancel ends running tasks and frees their slots") {
  const Sleepers sleepers;
  const std::string job =
      user.output_of(Words{"run", "--detach", "--array", "1-1000000"} + sleepers.command());
  REQUIRE(sleepers.starts(1));
  check_error(user.p2hp({"get", job}), 1, "still running");
  CHECK(column(user, {"cancel", job}, "state") == Words{"cancelled"});
  CHECK(sleepers.ends(1));
  CHECK(user.p2hp({"wait", job}).status == 1);
  check_error(user.p2hp({"get", job}), 1, "was cancelled");
  CHECK(user.output_of({"run", "--", "echo", "next"}) == "next");
}

TEST_CASE_METHOD(EitherPool, "a task has no descriptor but the standard three") {
  // The submitter holds one that a private pool could inherit.
  const Words holding_one = {"sh", "-c", "exec \"$@\" 7</dev/null", "_", built_program("p2hp")};
  const char* list = "for my $n (0..1023) { print qq($n ) if POSIX::dup2($n, $n) }";
  CHECK(run(user.command(holding_one +
                         Words{"run", "--array", "1-3", "--", "perl", "-MPOSIX", "-e", list}))
            .out == "0 1 2 0 1 2 0 1 2 ");
}

TEST_CASE_METHOD(EitherPool, "wrong input is refused before there is a job") {
  write_file(folder / "plain", "");
  write_file(folder / "typo.toml", "command = ['true']\nretrys = 1\n");
  check_error(user.p2hp({"run"}), 2, "no command");
  check_error(user.p2hp({"run", "--array", "5-1", "--", "true"}), 2, "ends before it starts");
  check_error(user.p2hp({"run", "--", "./missing"}), 2, "./missing");
  check_error(user.p2hp({"run", "--", "./plain"}), 2, "not executable");
  const fs::path script = user.home().parent_path() / "windows.sh";
  write_file(script, "#!/bin/sh\r\necho hello\r\n");
  fs::permissions(script, fs::perms::owner_all);
  check_error(user.p2hp({"run", "--", script}), 2, "Windows line ends");
  check_error(user.p2hp({"run", "--input", "missing", "--", "true"}), 2, "missing");
  check_error(user.p2hp({"submit", "missing.toml"}), 2, "missing.toml");
  check_error(user.p2hp({"submit", "typo.toml"}), 2, "typo.toml:2: unknown key");
  check_error(user.p2hp({"wait", "first"}), 2, "not a job's id");
  CHECK(report(user, {"jobs"}).empty());
}

TEST_CASE("what a killed command left in the home is cleared by the next") {
  Pool pool({"--slots", "1"});
  const Installation& user = pool.server();
  const Words large = {"run", "--", "head", "-c", "3000000", "/dev/zero"};
  run(user.command(Words{"sh", "-c", "\"$@\" | head -c 1", "_", built_program("p2hp")} + large));
  REQUIRE_FALSE(fs::is_empty(user.home() / "sessions"));
  user.output_of(large);
  CHECK(fs::is_empty(user.home() / "sessions"));
}

TEST_CASE("a worker caches by digest, and fetches again what is damaged") {
  Pool pool;
  const Installation& user = pool.server();
  Installation& worker = pool.join("worker", "pc1");
  const auto read_on_worker = [&](const std::string& name, const std::string& content) {
    write_file(pool.folder() / name, content);
    return user.output_of({"run", "--input", name, "--", "cat", name});
  };
  CHECK(read_on_worker("first", "same bytes") == "same bytes");
  const auto cached = cached_files(worker);
  REQUIRE(cached.size() == 1);

  worker.start_node({"up"});
  CHECK(read_on_worker("second", "same bytes") == "same bytes");
  CHECK(cached_files(worker) == cached);
  CHECK(read_on_worker("first", "other ones") == "other ones");

  worker.kill_node();
  write_file(cached.begin()->first, "sAme bytes");
  worker.start_node({"up"});
  CHECK(read_on_worker("second", "same bytes") == "same bytes");
}

}  // namespace
}  // namespace p2hp::test
