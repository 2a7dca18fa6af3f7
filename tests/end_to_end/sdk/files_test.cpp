#include <catch2/catch.hpp>

#include "tests/end_to_end/sdk/main_task.hpp"
#include "tests/end_to_end/use/reports.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

TEST_CASE_METHOD(MainTask, "subtasks read the job's files and their own, as these were at submit") {
  write_file(pool.folder() / "folder/inner/file", "shared");
  Job job = open_job({.files = {{"db", pool.folder() / "folder"}}});
  const fs::path reused = pool.folder() / "reused";
  const auto content = [](int index) {
    return random_bytes(index == 7 ? 9'000'000 : index, index);
  };
  for (int index = 0; index < 100; ++index) {
    write_file(reused, content(index));
    job.submit("read own", {.files = {{"own", reused}}});
    fs::remove(reused);
  }
  job.submit("read db/inner/file");
  job.submit("read own");
  job.close();
  const auto results = read_all(job);
  for (int index = 0; index < 100; ++index) {
    CAPTURE(index, results.at(index).error);
    CHECK((results.at(index).ok() && results.at(index).output == content(index)));
  }
  CHECK(results.at(100).output == "shared");
  CHECK_FALSE(results.at(101).ok());
}

TEST_CASE_METHOD(MainTask, "output files are listed, and fetched only when read or saved") {
  const std::string bytes = random_bytes(200'000, 1);
  write_file(pool.folder() / "file", bytes);
  const auto results =
      results_of({"return a b", "echo"}, {.files = {{"a b", pool.folder() / "file"}}});
  const OutputFiles& files = results.at(0).files;
  REQUIRE(files.list().size() == 1);
  CHECK(files.list()[0].name == "out/a b");
  CHECK(files.list()[0].bytes == bytes.size());
  CHECK((files.read("out/a b") == bytes));
  CHECK_THROWS_WITH(files.read("other"), Contains("no file named \"other\""));
  CHECK(results.at(1).files.list().empty());

  files.save(pool.folder() / "saved");
  files.save(pool.folder() / "saved");
  CHECK((read_file(pool.folder() / "saved/out/a b") == bytes));

  write_file(pool.folder() / "taken/out/a b", "mine");
  CHECK_THROWS_WITH(files.save(pool.folder() / "taken"), Contains("other content"));
  CHECK(read_file(pool.folder() / "taken/out/a b") == "mine");

  fs::create_directories(pool.folder() / "linked");
  fs::create_directories(pool.folder() / "outside");
  fs::create_directory_symlink(pool.folder() / "outside", pool.folder() / "linked/out");
  CHECK_THROWS_WITH(files.save(pool.folder() / "linked"), Contains("link"));
  CHECK(fs::is_empty(pool.folder() / "outside"));

  connection.attach(1).remove();
  CHECK_THROWS_WITH(files.read("out/a b"), Contains("no job"));
}

TEST_CASE_METHOD(MainTask, "a main task applies for subtasks by a published program's id") {
  const std::string id = pool.server().output_of({"program", "publish", scripted_subtask()});
  CHECK_THAT(id, Catch::Matches("[0-9a-f]{24}"));
  CHECK(connection.publish(scripted_subtask()) == id);
  CHECK(column(pool.server(), {"program", "ls"}, "id") == Words{id});
  CHECK_THAT(pool.server().output_of({"program", "ls"}), Contains("scripted_subtask"));

  Job job = open_job({.program_id = id});
  pool.server().output_of({"program", "rm", id});
  CHECK(job.apply(10) == 0U);
  CHECK(job.submit("index") == 10U);
  CHECK(job.apply(0) == 11U);
  CHECK(job.apply(5) == 11U);
  CHECK(job.apply(5) == 16U);
  job.close();
  const auto results = read_all(job);
  CHECK(results.size() == 21);
  for (const auto& [index, result] : results) {
    CHECK(result.error + result.output == (index == 10 ? "10" : ""));
  }

  CHECK(report(pool.server(), {"program", "ls"}).empty());
  check_error(pool.server().p2hp({"program", "rm", id}), 2, "p2hp program ls");
  check_error(pool.server().p2hp({"program", "publish", "missing"}), 2, "not an executable file");
}

TEST_CASE_METHOD(MainTask, "an id never stands for other content than was published") {
  const std::string id = connection.publish(scripted_subtask());
  fs::create_directory(pool.folder() / "other");
  fs::copy_file("/bin/true", pool.folder() / "other/scripted_subtask");
  connection.data().put_path("programs/" + id, pool.folder() / "other");
  CHECK_THROWS_WITH(open_job({.program_id = id}), Contains("no program"));
}

TEST_CASE_METHOD(MainTask, "a billion subtasks are applied for, and written out, at once") {
  Job job = open_job({.stop_after = 1000});
  job.apply(1'000'000'000);
  job.apply(1'000'000'000);
  job.write_job_file(pool.folder() / "job.toml");
  CHECK_THAT(read_file(pool.folder() / "job.toml"), Contains("subtasks = 2000000000"));
  CHECK(read_indexes(job).size() == 1000);
  CHECK(job.status().subtasks == 2'000'000'000);
}

TEST_CASE_METHOD(MainTask, "p2hp submit runs a job's JobFile to the same results") {
  const std::string awkward = "a \"b\" 'c' \\ {} \t\r\n\x01\x7f é 漢 🙂 \"\"\" '''";
  write_file(pool.folder() / "source/inner/file", "from a folder");
  fs::create_directory(pool.folder() / "source/empty");
  connection.data().put("key", "from the Datapool");
  const JobOptions options{.name = awkward,
                           .arguments = {awkward, ""},
                           .shared = {{"table", random_bytes(1000, 1)}},
                           .files = {{"-db *", pool.folder() / "source"}},
                           .environment = {{"A.b c", awkward}},
                           .retries = 1,
                           .cores = 2,
                           .memory_bytes = 300'000'001,
                           .disk_bytes = 64 << 20,
                           .time = 90.5s,
                           .needs = {"sh"},
                           .priority = -3,
                           .deadline = hard_deadline(1h),
                           .may_get = {"key"},
                           .may_put = {"out/"},
                           .order = Order::by_index};
  Job job = closed_job(
      {"argument 0", "", "shared table", "read -db */inner/file", "get key", "variable A.b c",
       "variable OMP_NUM_THREADS", "put out/x", "echo " + random_bytes(100'000, 2), ""},
      options);
  std::string outputs;
  for (const Result& result : job.results()) {
    CHECK(result.error == "");
    outputs += result.output;
  }
  job.write_job_file(pool.folder() / "draft/job.toml");
  job.remove();
  fs::rename(pool.folder() / "draft", pool.folder() / "moved");
  const std::string text = read_file(pool.folder() / "moved/job.toml");
  CAPTURE(text);
  for (const char* line : {"memory = \"300000001B\"", "disk = \"64M\"", "time = \"90500ms\"",
                           "by = \"3600s\"", "hard = true", "priority = -3", "retries = 1"}) {
    CHECK_THAT(text, Contains(line));
  }
  CHECK(fs::is_directory(pool.folder() / "moved/-db */empty"));

  const Finished submitted = pool.server().p2hp({"submit", "moved/job.toml"});
  CAPTURE(submitted.err);
  CHECK(submitted.status == 0);
  CHECK((submitted.out == outputs));
  CHECK(column(pool.server(), {"jobs"}, "name") == Words{awkward});
}

TEST_CASE_METHOD(MainTaskWithoutWorkers, "what a JobFile cannot say is refused by name") {
  const fs::path folder = pool.folder() / "written";
  const auto refusal = [&](const JobOptions& options, const SubtaskOptions& second = {}) {
    Job job = open_job(options);
    job.submit("first");
    job.submit("second", second);
    const Error error = error_of([&] { job.write_job_file(folder / "job.toml"); });
    CHECK_FALSE(fs::exists(folder / "job.toml"));
    return std::string(error.what());
  };
  CHECK_THAT(refusal({}, {.files = {{"x", "/bin/true"}}}), Contains("the files of subtask 1"));
  CHECK_THAT(refusal({}, {.deadline = soft_deadline(1h)}), Contains("the deadline of subtask 1"));
  CHECK_THAT(refusal({.arguments = {"\xff"}}), Contains("`command`") && Contains("UTF-8"));
  CHECK_THAT(refusal({.deadline = soft_deadline(-1s)}), Contains("a deadline that has passed"));
  CHECK(fs::is_empty(folder));

  write_file(folder / "p2hp-shared/stale", "");
  CHECK_THAT(refusal({.shared = {{"fresh", ""}}}), Contains("stale would become an input"));
  write_file(folder / "scripted_subtask", "mine");
  CHECK_THAT(refusal({}), Contains("other content"));
}

}  // namespace
}  // namespace p2hp::test
