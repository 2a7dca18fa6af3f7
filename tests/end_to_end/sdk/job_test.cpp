#include <catch2/catch.hpp>

#include <cmath>
#include <future>
#include <set>

#include "tests/end_to_end/sdk/main_task.hpp"
#include "tests/end_to_end/use/either_pool.hpp"
#include "tests/end_to_end/use/reports.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

void damage_blob(const Installation& server, std::size_t size) {
  for (const fs::directory_entry& blob : fs::directory_iterator(server.home() / "datapool/blobs")) {
    if (blob.file_size() == size) write_file(blob, random_bytes(size, 1));
  }
}

TEST_CASE_METHOD(MainTask, "subtask programs stay warm") {
  CHECK(connection.slots() == 3);
  std::set<std::string> processes;
  const auto results = results_of(Words(2000, "process"));
  for (const auto& [index, result] : results) processes.insert(result.output);
  CHECK(results.size() == 2000);
  CHECK_FALSE(processes.contains(""));
  CHECK(processes.size() <= 3);
}

TEST_CASE("a damaged large input fails only its own subtask") {
  Pool pool;
  Job job = connect_to(pool.server()).open_job({.program = scripted_subtask()});
  constexpr std::size_t damaged_size = 100'020;
  for (std::size_t size = 100'000; size < 100'040; ++size)
    job.submit("index " + std::string(size - 6, 'x'));
  job.close();
  damage_blob(pool.server(), damaged_size);
  pool.join("worker", "pc1");
  const auto results = read_all(job);
  REQUIRE(results.size() == 40);
  for (const auto& [index, result] : results) CHECK(result.ok() == (index != 20));
  CHECK_THAT(results.at(20).error, Contains("damaged"));
}

TEST_CASE_METHOD(MainTask, "a damaged large output spoils only its own result") {
  Job job = open_job();
  constexpr std::size_t damaged_size = 100'001;
  for (std::size_t size = 100'000; size < 100'003; ++size)
    job.submit("echo " + std::string(size, 'x'));
  job.close();
  pool.server().output_of({"wait", std::to_string(job.id())});
  damage_blob(pool.server(), damaged_size);
  const auto results = read_all(job);
  CHECK(results.at(0).output.size() == 100'000);
  CHECK_THAT(results.at(1).error, Contains("damaged"));
  CHECK(results.at(2).output.size() == 100'002);
}

TEST_CASE_METHOD(MainTask, "an exception, a crash or an exit fails only its own subtask") {
  Words inputs(3000, "index");
  inputs[1000] = "throw no luck";
  inputs[1500] = "crash";
  inputs[2000] = "exit 0";
  inputs[2999] = "exit 7";
  const auto results = results_of(inputs, {.retries = GENERATE(0U, 2U)});
  REQUIRE(results.size() == inputs.size());
  CHECK(results.at(1000).error == "no luck");
  CHECK_THAT(results.at(1500).error, Contains("signal 6") && Contains("last words"));
  CHECK_THAT(results.at(2000).error, Contains("without answering"));
  CHECK_THAT(results.at(2999).error, Contains("exit status 7"));
  CHECK(std::ranges::count_if(results, [](const auto& entry) {
          return entry.second.ok() && entry.second.output == std::to_string(entry.first);
        }) == 2996);
}

TEST_CASE_METHOD(MainTask, "inputs and outputs of any size and content are whole") {
  Words inputs;
  for (const std::size_t size : {0, 16379, 16380, 16384, 16385, 20'000'000, 70'000, 70'000}) {
    inputs.push_back("echo " + random_bytes(size, 4));
  }
  const auto results = results_of(inputs + Words{"", "print noise", "throw " + inputs.back()});
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    CAPTURE(index, results.at(index).error);
    CHECK((results.at(index).output == inputs[index].substr(5)));
  }
  CHECK(results.at(8).ok());
  CHECK(results.at(9).output == "noise");
  CHECK_THAT(results.at(10).error, Catch::StartsWith("echo "));
}

TEST_CASE_METHOD(MainTask, "every subtask can read the job's shared data and arguments") {
  const std::string table = random_bytes(3'000'000, 5);
  const auto results =
      results_of({"shared table", "shared empty", "shared other", "argument 1"},
                 {.arguments = {"first", "a {} b"}, .shared = {{"table", table}, {"empty", ""}}});
  CHECK((results.at(0).output == table));
  CHECK(results.at(1).ok());
  CHECK(results.at(1).output.empty());
  CHECK_THAT(results.at(2).error, Contains("no shared data named \"other\""));
  CHECK(results.at(3).output == "a {} b");
}

TEST_CASE_METHOD(MainTask, "long subtasks among tiny ones spread over the slots and hold up none") {
  Job job = open_job();
  for (int index = 0; index < 5000; ++index) job.submit(index / 2 == 1500 ? "hang" : "index");
  job.close();
  const std::string id = std::to_string(job.id());
  CHECK(eventually([&] { return job_record(pool.server(), id).at("succeeded") == "4998"; }));
  CHECK(eventually([&] { return worker_record(pool.server(), "server").at("running") == "2"; }));

  job.cancel();
  CHECK(read_all(job).size() == 4998);
  CHECK(job_record(pool.server(), id).at("state") == "cancelled");
}

TEST_CASE_METHOD(MainTask, "100,000 subtasks can be submitted before any result is read") {
  const auto results = results_of(Words(100'000, "index"));
  CHECK(std::ranges::count_if(results, [](const auto& entry) {
          return entry.second.output == std::to_string(entry.first);
        }) == 100'000);
}

TEST_CASE_METHOD(MainTask, "an open job takes subtasks that depend on its results") {
  Job job = open_job();
  std::string word = "x";
  for (std::uint64_t round = 0; round < 10; ++round) {
    CHECK(job.submit("echo " + word + "x") == round);
    word = job.next().value_or(Result()).output;
  }
  CHECK(word == std::string(11, 'x'));
  job.close();
  CHECK_FALSE(job.next());
  CHECK_THROWS_WITH(job.submit("more"), Contains("closed"));
  CHECK(results_of({}).empty());
}

TEST_CASE_METHOD(MainTask, "one thread submits while another reads") {
  Job job = open_job();
  auto submitting = std::async(std::launch::async, [&] {
    for (int index = 0; index < 2000; ++index) {
      job.submit("echo " + std::string(index % 100 == 0 ? 20'000 + index : 1, 'x'));
    }
    job.close();
  });
  CHECK(read_all(job).size() == 2000);
  submitting.get();
}

TEST_CASE_METHOD(MainTask, "a main task learns that someone else has cancelled its job") {
  Job job = open_job();
  job.submit("hang");
  job.close();
  pool.server().output_of({"cancel", std::to_string(job.id())});
  CHECK_THROWS_WITH(job.next(), Contains("was cancelled"));
}

TEST_CASE_METHOD(MainTask, "attach goes on where an earlier main task stopped") {
  std::set<std::uint64_t> seen;
  std::optional<Job> first = open_job();
  const std::uint64_t id = first->id();
  for (int index = 0; index < 100; ++index) first->submit("index");
  while (first->position() < 40) seen.insert(first->next().value_or(Result()).index);
  first.reset();

  Job second = connect_to(pool.server()).attach(id, 40);
  CHECK(second.submit("index") == 100U);
  second.close();
  const auto rest = read_all(second);
  for (const auto& [index, result] : rest) seen.insert(index);
  CHECK(rest.size() == 61);
  CHECK(seen.size() == 101);
  CHECK_THROWS_WITH(connection.attach(id, 102), Contains("only 101 results"));
  CHECK_THROWS_WITH(connection.attach(id + 1), Contains("there is no job"));
}

TEST_CASE_METHOD(MainTask, "a program that is missing or never serves is named as the cause") {
  CHECK_THROWS_WITH(connection.open_job({.program = "./missing"}), Contains("./missing"));
  Job job = connection.open_job({.program = "/bin/true"});
  job.submit("anything");
  CHECK_THAT(job.next().value_or(Result()).error, Contains("must call p2hp::serve"));
  check_error(run({{scripted_subtask()}}), 2, "this is a subtask program");
}

TEST_CASE_METHOD(EitherPool, "ComLib keeps the same data as the data commands") {
  Datapool data = connect_to(user).data();
  const std::string bytes = random_bytes(2'000'000, 6);
  data.put("bytes", bytes);
  CHECK((data.get("bytes") == bytes));
  user.output_of({"data", "get", "bytes", "folder/file"});
  CHECK((read_file(folder / "folder/file") == bytes));

  data.put_path("folder", folder / "folder");
  data.get_path("folder", folder / "copy");
  CHECK((read_file(folder / "copy/file") == bytes));
  CHECK_THROWS_WITH(data.get("folder"), Contains("is a folder"));

  data.remove("bytes");
  CHECK_THROWS_WITH(data.get("bytes"), Contains("nothing named"));
  const std::vector<Datapool::Entry> entries = data.list();
  REQUIRE(entries.size() == 1);
  CHECK(entries[0].name == "folder");
  CHECK(entries[0].is_folder);
  CHECK(entries[0].bytes == bytes.size());
}

TEST_CASE("connect throws a retryable error while the home's pool is down") {
  Pool pool;
  pool.server().output_of({"down"});
  const Error error = error_of([&] { connect_to(pool.server()); });
  CHECK_THAT(error.what(), Contains("is the pool running?"));
  CHECK(error.retryable());
  pool.server().start_node();
  CHECK_NOTHROW(connect_to(pool.server()));
}

TEST_CASE_METHOD(MainTask, "options that are wrong are named, and no repeat can help") {
  const std::vector<std::pair<JobOptions, std::string>> wrong = {
      {{.program = "/bin/true", .program_id = "0"}, "either a `program` or"},
      {{.program_id = "0123"}, "no program \"0123\""},
      {{.files = {{"data", pool.folder() / "missing"}}}, "missing"},
      {{.files = {{"../up", "/bin/true"}}}, "../up"},
      {{.files = {{"", "/bin/true"}}}, "needs a name"},
      {{.environment = {{"A=B", "C"}}}, "A=B"},
      {{.cores = 1'000'000}, "cores"},
      {{.time = -1s}, "negative"},
      {{.priority = 1'000'000}, "priority"},
      {{.deadline = hard_deadline(Seconds(1e300))}, "ten years"},
      {{.deadline = soft_deadline(Seconds(std::nan("")))}, "ten years"}};
  for (const auto& mistake : wrong) {
    const Error error = error_of([&] { open_job(mistake.first); });
    CHECK_THAT(error.what(), Contains(mistake.second));
    CHECK_FALSE(error.retryable());
  }
  CHECK(report(pool.server(), {"jobs"}).empty());

  Job job = open_job();
  CHECK_THROWS_WITH(job.submit("", {.files = {{"/root", "/bin/true"}}}), Contains("/root"));
  CHECK_THROWS_WITH(job.apply(UINT64_MAX), Contains("at most"));
  CHECK(job.submit("") == 0U);
}

TEST_CASE_METHOD(MainTask, "subtasks get the job's environment and cores") {
  const auto results = results_of({"variable GREETING", "variable OMP_NUM_THREADS"},
                                  {.environment = {{"GREETING", "a=b c"}}, .cores = 2});
  CHECK(results.at(0).output == "a=b c");
  CHECK(results.at(1).output == "2");
}

TEST_CASE_METHOD(MainTask, "a result says why it failed, and whether a retry can help") {
  const auto results = results_of({"echo", "throw luck", "refuse never"});
  CHECK(results.at(0).cause == Result::Cause::none);
  CHECK_FALSE(results.at(0).retryable());
  CHECK(results.at(1).cause == Result::Cause::fault);
  CHECK(results.at(1).retryable());
  CHECK(results.at(2).cause == Result::Cause::permanent);
  CHECK_FALSE(results.at(2).retryable());
  CHECK(results_of({"hang"}, {.retries = 0, .time = 200ms}).at(0).cause ==
        Result::Cause::out_of_time);
}

TEST_CASE_METHOD(MainTask,
                 "a shared job that was cancelled and retried is not removed by another") {
  Job first = open_job({.resume_key = "shared"});
  first.submit("echo");
  first.close();
  first.cancel();
  first.retry();
  Job second = open_job({.resume_key = "shared"});
  REQUIRE(second.id() == first.id());
  second.remove();
  CHECK(report(pool.server(), {"jobs"}).size() == 1);
  first.remove();
  CHECK(report(pool.server(), {"jobs"}).empty());
}

TEST_CASE_METHOD(MainTask, "a forecast names what no PC has") {
  const std::vector<std::pair<JobOptions, std::string>> demands = {
      {{.cores = 64}, "64 cores"},
      {{.memory_bytes = 1ULL << 50}, "memory"},
      {{.disk_bytes = 1ULL << 50}, "disk"},
      {{.needs = {"no-such-program"}}, "no-such-program"},
      {{.tags = {"rare"}}, "rare"}};
  for (const auto& demand : demands) {
    Job job = open_job(demand.first);
    job.submit("echo");
    CHECK(eventually([&] { return !job.forecast().unmet_needs.empty(); }));
    CHECK_THAT(job.forecast().unmet_needs, Contains(demand.second));
    job.remove();
  }
}

TEST_CASE_METHOD(MainTask, "a forecast tells early that a deadline cannot be met") {
  Job job = open_job({.priority = 7, .deadline = soft_deadline(10min)});
  for (int index = 0; index < 100'000; ++index) job.submit("sleep 100");
  job.close();
  CHECK(job_record(pool.server(), std::to_string(job.id())).at("priority") == "7");
  REQUIRE(eventually([&] { return !job.forecast().deadline_warning.empty(); }));
  CHECK(job.forecast().remaining.value_or(0s).count() > 600);
  job.cancel();
  CHECK(job.forecast().remaining.value_or(1s).count() == 0);
}

TEST_CASE("on the private pool only a detached job outlives its main task") {
  const TemporaryFolder folder;
  const Installation user(folder / "home", folder.path());
  const auto leave_job = [&](bool detached) {
    Job job = connect_to(user).open_job({.program = scripted_subtask(), .detached = detached});
    job.submit("sleep 300");
    job.close();
    return job.id();
  };
  const std::uint64_t gone = leave_job(false);
  const std::uint64_t kept = leave_job(true);
  Job job = connect_to(user).attach(kept);
  CHECK(read_all(job).at(0).ok());
  CHECK_THROWS_WITH(connect_to(user).attach(gone), Contains("there is no job"));
}

}  // namespace
}  // namespace p2hp::test
