#include <sys/stat.h>

#include <fstream>
#include <sstream>

#include "fdtp/values/digest.hpp"
#include "tests/end_to_end/follow/user.hpp"
#include "tests/fixtures/manual.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;
using Contents = std::map<std::string, std::string>;

Contents contents_of(const fs::path& folder) {
  Contents found;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) found[entry.path().lexically_relative(folder)] = read_file(entry);
  }
  return found;
}

ino_t inode_of(const fs::path& path) {
  struct stat file{};
  checked(::stat(path.c_str(), &file), "cannot find " + path.string());
  return file.st_ino;
}

TEST_CASE_METHOD(LoneUser, "the manual's example of following a job works") {
  const std::string example = code_block("docs/following.md", "job=");
  CHECK(run(user.command({"sh", "-ec", "PATH=$0:$PATH\n" + example, built_program("")})).status ==
        0);
  CHECK(read_file(folder / "squares/4.txt") == "16\n");
}

TEST_CASE_METHOD(Owner, "outputs of the same name never overwrite one another, in any get") {
  const Finished finished = user.p2hp(Words{"run", "--array", "1-3", "--output", "all", "--output",
                                            "*.txt", "--to", "a/b", "--force"} +
                                      script("echo $1 | tee all own-$1.txt shared.txt undeclared"));
  CHECK(finished.status == 0);
  CHECK(finished.out == "1\n2\n3\n");
  CHECK(count_of(finished.err, "get a folder each") == 1);
  const Contents delivered = contents_of(folder / "a/b");
  CHECK(delivered.size() == 9);
  for (const std::string task : {"1", "2", "3"}) {
    CHECK(delivered.at("own-" + task + ".txt") == task + "\n");
    CHECK(delivered.at("task-" + task + "/all") == task + "\n");
    const std::string moved = "task-" + task + "/shared.txt";
    CHECK(delivered.at(delivered.contains(moved) ? moved : "shared.txt") == task + "\n");
  }
  user.output_of({"get", "1", "--to", "again"});
  CHECK(contents_of(folder / "again") == delivered);
}

TEST_CASE_METHOD(Owner, "a pattern that no task's file matches is named, and fails the command") {
  const Finished finished =
      user.p2hp(Words{"run", "--array", "1-3", "--output", "*.pgn", "--output", "{}-*.png"} +
                script("[ $1 != 2 ] || touch 2-a.png"));
  check_error(finished, 1, "no task of job 1 wrote a file matching \"*.pgn\"");
  CHECK_THAT(finished.err, !Contains("png"));
  CHECK(fs::exists(folder / "2-a.png"));
  check_error(user.p2hp({"get", "1"}), 1, "*.pgn");
  check_error(user.p2hp({"run", "--output", "*.pgn", "--", "true"}), 1, "*.pgn");
}

TEST_CASE_METHOD(Owner, "a file that is in the way stays, and the message has the way out") {
  write_file(folder / "my out/1.txt", "mine");
  write_file(folder / "my out/2.txt", "2\n");
  const Finished finished =
      user.p2hp(Words{"run", "--array", "1-3", "--output", "{}.txt", "--to", "my out"} +
                script("echo $1 > $1.txt"));
  check_error(finished, 1, "\"my out/1.txt\" exists with other content");
  CHECK_THAT(finished.err,
             Contains("1 of 3 outputs") && Contains("`p2hp get 1 --to 'my out' --force`"));
  CHECK(contents_of(folder / "my out") ==
        Contents{{"1.txt", "mine"}, {"2.txt", "2\n"}, {"3.txt", "3\n"}});

  const ino_t delivered = inode_of(folder / "my out/3.txt");
  CHECK(report(user, {"get", "1", "--to", "my out", "--force"}).at(0).at("delivered") == "3");
  CHECK(read_file(folder / "my out/1.txt") == "1\n");
  CHECK(inode_of(folder / "my out/3.txt") == delivered);
  check_error(user.p2hp({"get", "1", "--to", "my out/1.txt/below"}), 2, "is not a folder");
}

TEST_CASE_METHOD(Owner, "a link inside --to leads no output out of it, and --to may be one") {
  write_file(folder / "outside/file", "precious");
  fs::create_directory(folder / "real");
  fs::create_directory_symlink("real", folder / "out");
  fs::create_directory_symlink("../outside", folder / "real/sub");
  fs::create_symlink("../outside/file", folder / "real/file");
  check_error(
      user.p2hp(Words{"run", "--output", "sub", "--output", "file", "--to", "out", "--force"} +
                script("mkdir sub; echo new > file; cp file sub")),
      1, "\"out/sub/file\" lies behind \"sub\", which is a link");
  CHECK(contents_of(folder / "outside") == Contents{{"file", "precious"}});
  CHECK(read_file(folder / "real/file") == "new\n");
}

TEST_CASE_METHOD(Owner, "a get that is cut leaves no half file, and its repeat resumes") {
  const std::string bytes = random_bytes(6'000'000, 1);
  write_file(folder / "in", bytes);
  const std::string job = detach({"--input", "in", "--output", "copy", "--", "cp", "in", "copy"});
  user.output_of({"wait", job});
  const Words get = {built_program("p2hp"), "get", job, "--to", "out"};
  CHECK(run(user.command(Words{"prlimit", "--core=0", "--fsize=3000000"} + get)).status != 0);
  CHECK_FALSE(fs::exists(folder / "out/copy"));

  // From now on only a get that leaves out the start can succeed.
  const fs::path stored = user.home() / "datapool/blobs" / Blob::of(bytes).digest.hex();
  REQUIRE(fs::exists(stored));
  std::fstream(stored, std::ios::in | std::ios::out) << "damaged";
  CHECK(run(user.command(get)).status == 0);
  CHECK((contents_of(folder / "out") == Contents{{"copy", bytes}}));
}

TEST_CASE_METHOD(Owner, "get delivers what is finished, and lists the rest") {
  const std::string job =
      detach(Words{"--array", "10-60:10", "--retries", "0", "--output", "{}"} +
             script("case $1 in 20) exit 1;; 50|60) " + gate.wait() + ";; esac; echo $1 | tee $1"));
  REQUIRE((reaches(job, "succeeded", "3") && reaches(job, "failed", "1")));
  Finished finished = user.p2hp({"get", job, "--to", "out"});
  CHECK(finished.status == 1);
  CHECK(finished.out == "10\n30\n40\n");
  CHECK_THAT(finished.err, Contains("still running") && Contains("failed: task 20\n") &&
                               Contains("not finished: tasks 50-60:10\n"));
  CHECK(contents_of(folder / "out").size() == 3);

  REQUIRE((gate.lets_one_pass() && reaches(job, "succeeded", "4")));
  user.output_of({"cancel", job});
  finished = user.p2hp({"get", job, "--to", "out", "--json"});
  CHECK(finished.status == 1);
  CHECK_THAT(finished.out,
             Contains(R"("state": "cancelled")") && Contains(R"("failed_tasks": "20")"));
  CHECK(contents_of(folder / "out").size() == 4);
}

TEST_CASE_METHOD(Owner, "get lists the tasks that a hard deadline has expired") {
  const Finished finished =
      user.p2hp(Words{"run", "--array", "1-9", "--by", "1s", "--hard"} + script(gate.wait()));
  check_error(finished, 1, "expired: tasks 1-9\n");
  check_error(user.p2hp({"get", "1"}), 1, "expired: tasks 1-9\n");
  CHECK(job_record(user, "1").at("state") == "expired");
  CHECK(job_record(user, "1").at("expired") == "9");
}

TEST_CASE_METHOD(LoneUser, "retry runs only the tasks that failed") {
  const Words by_chance =
      script(R"sh(n=$(od -An -N4 -tu4 /dev/urandom); [ $((n % 3)) != 0 ] && echo "$1$n")sh");
  std::string printed =
      user.p2hp(Words{"run", "--array", "1-60", "--retries", "0"} + by_chance).out;
  REQUIRE(count_of(printed, "\n") < 60);
  for (std::size_t done = 0; (done = count_of(printed, "\n")) < 60;) {
    REQUIRE(column(user, {"retry", "1"}, "retried") == Words{std::to_string(60 - done)});
    user.p2hp({"wait", "1"});
    std::istringstream before(std::exchange(printed, user.p2hp({"get", "1"}).out));
    for (std::string line; std::getline(before, line);)
      REQUIRE_THAT(printed, Contains(line + "\n"));
  }
  const Finished finished = user.p2hp({"get", "1"});
  CHECK(finished.status == 0);
  CHECK(finished.err.empty());
  CHECK_THAT(user.p2hp({"retry", "1"}).err, Contains("has no task that failed"));
}

TEST_CASE_METHOD(Owner, "a chain is one job to every command") {
  write_file(folder / "job.toml", R"(name = "chain"
[[step]]
name = "make"
array = "1-2"
command = ["sh", "-c", ')" + gate.wait() +
                                      R"(; echo {} | tee {}.part']
output = "*.part"
[[step]]
command = ["sh", "-c", "cat *.part > sum; echo joined"]
input_from = "make"
output = "sum"
[[step]]
command = ["sh", "-c", "echo last | tee sum"]
output = "sum"
)");
  const std::string job = user.output_of({"submit", "job.toml", "--detach"});
  CHECK(column(user, {"jobs"}, "name") == Words{"chain"});
  CHECK(job_record(user, job).at("steps/1/state") == "waiting");
  CHECK_THAT(user.output_of({"why", job}), Contains("step 1 of 3"));
  CHECK(column(user, {"cancel", job}, "steps/0/state") == Words{"cancelled"});
  CHECK(user.p2hp({"wait", job}).status == 1);
  REQUIRE(gate.is_deserted());

  user.output_of({"retry", job});
  const auto watcher = user.start_p2hp({"watch", job});
  REQUIRE((gate.lets_one_pass() && reaches(job, "succeeded", "1") && gate.lets_one_pass()));
  CHECK_THAT(watcher->wait().out, Contains("done: 4 of 4 tasks succeeded"));
  CHECK(user.output_of({"get", job, "--to", "out"}) == "1\n2\njoined\nlast");
  CHECK(contents_of(folder / "out") == Contents{{"sum", "1\n2\n"}, {"step-3/sum", "last\n"}});
  CHECK(user.output_of({"logs", job}) == "1\n2\njoined\nlast");

  const std::string other = detach({"--", "true"});
  check_error(user.p2hp({"rm", job, "99"}), 2, "there is no job");
  CHECK(column(user, {"rm", job, other}, "removed/1") == Words{other});
  CHECK(report(user, {"jobs"}).empty());
}

}  // namespace
}  // namespace p2hp::test
