#include <csignal>

#include "observations.hpp"
#include "tests/end_to_end/sdk/main_task.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;
using Results = std::map<std::uint64_t, Result>;

JobOptions probing(JobOptions options = {.retries = 0}) {
  options.program = test_program("probing_subtask");
  options.may_get = {"in", "gate", "large"};
  options.may_put = {"out/", "copy"};
  return options;
}

std::vector<pid_t> running_programs() {
  std::vector<pid_t> processes = descendants_of(::getpid());
  std::erase_if(processes, [](pid_t process) {
    const Words argv = command_line_of(process);
    return argv.empty() || !argv[0].ends_with("probing_subtask");
  });
  return processes;
}

class Subtasks : public MainTask {
 public:
  explicit Subtasks(int slots = 1) : MainTask(slots) {}

  Result result_of(const std::string& script, const JobOptions& options = probing()) {
    return results_of({script}, options).at(0);
  }

  /// The script runs amid so many tiny subtasks, which must all succeed, that it shares a batch.
  Result amid_others(const std::string& script, const JobOptions& options = probing()) {
    Words inputs(400, "");
    inputs[200] = script;
    Results results = results_of(inputs, options);
    Result odd_one = results.extract(200).mapped();
    CHECK(std::ranges::count_if(results, [](const auto& other) { return other.second.ok(); }) ==
          399);
    return odd_one;
  }

  std::set<std::string> names() {
    std::set<std::string> found;
    for (const Datapool::Entry& entry : data.list()) found.insert(entry.name);
    return found;
  }

  bool has_said(const Job& job, const std::string& word) {
    return eventually([&] {
      const Finished logs = pool.server().p2hp({"logs", std::to_string(job.id()), "0"});
      return logs.err.find(word) != std::string::npos;
    });
  }

  Datapool data = connection.data();
};

class SubtasksWithoutWorkers : public Subtasks {
 public:
  SubtasksWithoutWorkers() : Subtasks(0) {}
};

TEST_CASE_METHOD(Subtasks, "a subtask gets what a name holds now, and reads its own puts") {
  Job job = open_job(probing());
  job.submit("try_get in");
  CHECK(job.next()->output == "error " + std::to_string(int(ErrorCode::not_found)) + ";");
  for (const std::string value : {"old", "", "new"}) {
    data.put("in", value);
    job.submit("get in");
    CHECK(job.next()->output == value + ";");
  }
  job.submit("put out/a first\nput out/a second\nget out/a\nput out/empty");
  CHECK(job.next()->output == ";;second;;");
  CHECK(data.get("out/a") == "second");
  CHECK(data.get("out/empty").empty());
  job.submit("threads");
  CHECK(job.next()->output == "01234567;");
}

TEST_CASE_METHOD(Subtasks, "a name that the job may not use is refused with the field to set") {
  data.put("secret", "x");
  const Results results = results_of({"get secret", "put in x", "put out x"}, probing());
  CHECK_THAT(results.at(0).error, Contains("\"secret\"") && Contains("JobOptions::may_get"));
  CHECK_THAT(results.at(1).error, Contains("\"in\"") && Contains("JobOptions::may_put"));
  CHECK_THAT(results.at(2).error, Contains("JobOptions::may_put"));
}

TEST_CASE_METHOD(Subtasks, "the puts and files of an attempt that fails never show") {
  const Results results = results_of(
      {"put out/a x\noutput a x\nthrow no", "put out/b x\ncrash", "put out/c x\ngive_up no",
       "put out/d x\noutput f x\noutput f/g x", "try_get out/a\nput out/e x"},
      probing());
  CHECK(results.at(0).files.list().empty());
  CHECK_THAT(results.at(3).error, Contains("both a file and a folder"));
  CHECK_THAT(results.at(4).output, Catch::StartsWith("error"));
  CHECK(names() == std::set<std::string>{"out/e"});
}

TEST_CASE_METHOD(SubtasksWithoutWorkers, "the puts of an attempt that dies or loses never show") {
  Installation& first = pool.join("worker", "pc1");
  Job job = open_job(probing());
  job.submit("sign\nsay signed\nawait gate\nrun");
  REQUIRE(has_said(job, "signed"));
  CHECK(names().empty());
  const bool dies = GENERATE(true, false);
  first.node().signal(dies ? SIGKILL : SIGSTOP);
  data.put("gate", "open");
  Installation& second = pool.join("worker", "pc2");
  const std::string output = job.next()->output;
  const std::string winner = output.substr(3, output.size() - 4);

  if (!dies) {
    second.kill_node();
    first.node().signal(SIGCONT);
    job.submit("put out/later x");  // its slot and its upload come after the loser's
    CHECK(job.next()->ok());
    data.remove("out/later");
  }
  CHECK(data.get("out/signed") == winner);
  CHECK(names() == std::set<std::string>{"gate", "out/signed", "out/" + winner});
}

TEST_CASE_METHOD(SubtasksWithoutWorkers, "a get waits through an outage, but not past its time") {
  pool.join("worker", "pc1", {"--slots", "2"});
  Job patient = closed_job({"say waiting\nawait gate\nget gate"}, probing());
  data.put("in", "x");
  std::string endless = "say asking\n";
  for (int i = 0; i < 600; ++i) endless += "get in\nsleep 50\n";
  Job hasty = closed_job({endless}, probing({.retries = 0, .time = 4s}));
  REQUIRE(has_said(patient, "waiting"));
  REQUIRE(has_said(hasty, "asking"));

  pool.server().kill_node();
  CHECK(eventually([] { return running_programs().size() == 1; }));
  pool.server().start_node();
  data.put("gate", "open");
  CHECK(patient.next()->output == ";;open;");
  CHECK(hasty.next()->cause == Result::Cause::out_of_time);
}

TEST_CASE_METHOD(Subtasks, "a subtask reads its own files before its job's, and returns files") {
  write_file(pool.folder() / "job", "the job's");
  write_file(pool.folder() / "own", "its own");
  write_file(pool.folder() / "tree/deep/leaf", "leaf");
  Job job = open_job(probing({.files = {{"a", pool.folder() / "job"}}, .retries = 0}));
  job.submit("file a\nread b deep/leaf\nspoil a\noutput x/y old\noutput x/y new",
             {.files = {{"a", pool.folder() / "own"}, {"b", pool.folder() / "tree"}}});
  for (const char* script : {"file a", "file b", "output ../up x"}) job.submit(script);
  job.close();
  const Results results = read_all(job);
  CHECK(results.at(0).output == "its own;leaf;refused;;;");
  CHECK(results.at(0).files.read("x/y") == "new");
  CHECK(results.at(1).output == "the job's;");
  CHECK_THAT(results.at(2).error, Contains("has an input file \"b\""));
  CHECK_THAT(results.at(3).error, Contains("does not name a file inside its folder"));
}

TEST_CASE_METHOD(SubtasksWithoutWorkers, "large values pass through a worker without growing it") {
  pool.join("worker", "pc1");
  const std::string value =
      random_bytes(limits::mebibyte, 1) + std::string(79 * limits::mebibyte, 'x');
  data.put("large", value);
  MemoryWatch memory;
  const Result result = result_of("large 80 " + std::string(value.size(), ' '));
  memory.check_growth(2);
  REQUIRE(result.ok());
  CHECK((result.output == value + ";"));
  CHECK((result.files.read("large") == value));
  CHECK((data.get("copy") == value));
}

TEST_CASE_METHOD(Subtasks, "the time remaining is to the limit or deadline that comes first") {
  const auto seconds_left = [&](const JobOptions& options, const SubtaskOptions& own = {}) {
    Job job = open_job(probing(options));
    job.submit("left", own);
    return std::stod(job.next()->output) / 1000;
  };
  const auto about = [](double seconds) { return Approx(seconds - 14).margin(15); };
  CHECK(seconds_left({}) < 0);
  CHECK(seconds_left({.time = 100s, .deadline = hard_deadline(200s)}) == about(100));
  CHECK(seconds_left({.time = 300s, .deadline = soft_deadline(200s)}) == about(200));
  CHECK(seconds_left({.deadline = hard_deadline(200s)}, {.deadline = soft_deadline(50s)}) ==
        about(50));
  CHECK(seconds_left({}, {.deadline = soft_deadline(1ms)}) == 0);
}

TEST_CASE_METHOD(Subtasks, "a subtask's progress reaches its owner") {
  const Job job = closed_job({"progress 0.1\nprogress 0.42\nhang"}, probing());
  CHECK(eventually([&] {
    return pool.server().output_of({"why", std::to_string(job.id()), "0"}).find("42% done") !=
           std::string::npos;
  }));
}

TEST_CASE_METHOD(Subtasks, "a failed try leaves its checkpoint to the next, unless it gives up") {
  const Results results = results_of({"resumed", "fail_once throw a\nresumed",
                                      "fail_once crash b\nresumed", "fail_once give_up c\nresumed"},
                                     probing({.retries = 1}));
  CHECK(results.at(0).output == "nothing;");
  CHECK(results.at(1).output == ";a;");
  CHECK(results.at(2).output == ";b;");
  CHECK(results.at(3).cause == Result::Cause::permanent);
  CHECK(results.at(3).error == "the first try");
}

TEST_CASE_METHOD(SubtasksWithoutWorkers, "a checkpoint follows a subtask when its PC dies") {
  Installation& first = pool.join("worker", "pc1");
  Job job = closed_job({"count"}, probing());
  REQUIRE(checkpoint_is_stored(pool.server()));
  first.kill_node();
  pool.join("worker", "pc2");
  CHECK_THAT(job.next()->output, Catch::Matches("resumed at [0-9]+;"));
}

TEST_CASE_METHOD(Subtasks, "the time limit is for each subtask, and not for its program's start") {
  const JobOptions options = probing({.retries = 0, .time = 1s});
  const Result slow = amid_others("say last\nhang", options);
  CHECK(slow.cause == Result::Cause::out_of_time);
  CHECK_THAT(slow.error, Contains("limit of 1"));

  JobOptions late = options;
  late.arguments = {"1200"};
  for (const auto& [index, result] : results_of(Words(4, "sleep 300"), late)) CHECK(result.ok());
}

TEST_CASE_METHOD(Subtasks, "J5: a hard deadline ends only its subtask, and none starts after it") {
  Job job = open_job(probing());
  job.submit("hang", {.deadline = hard_deadline(2s)});
  REQUIRE(eventually([] { return running_programs().size() == 1; }));
  job.submit("give_up started", {.deadline = hard_deadline(1ms)});
  job.submit("", {.deadline = soft_deadline(1ms)});
  job.close();
  const Results results = read_all(job);
  CHECK(results.at(0).expired());
  CHECK(results.at(1).expired());
  CHECK(results.at(2).ok());
}

TEST_CASE_METHOD(Subtasks, "a subtask that runs out of memory gets more, and its batch goes on") {
  CHECK(amid_others("use 100", probing({.retries = 0, .memory_bytes = 40 * limits::mebibyte}))
            .output == "x;");
}

TEST_CASE_METHOD(Subtasks,
                 "a program that breaks the protocol fails only the subtask that it runs") {
  for (const char* script :
       {"bytes garbage", "frames ?", "frames T", "frames GG in", "frames WW", "frames HE"}) {
    CAPTURE(script);
    CHECK_THAT(amid_others(script).error, Contains("broke the slot's protocol"));
  }
  CHECK_THAT(amid_others("close").error, Contains("without answering"));
}

TEST_CASE_METHOD(Subtasks, "a program that is slow to start is started again only for a crash") {
  Words inputs(100, "run");
  inputs[90] = "crash";
  inputs[99] = "sleep 2500\nrun";
  std::set<std::string> runs;
  for (const auto& [index, result] :
       results_of(inputs, probing({.arguments = {"200"}, .retries = 0}))) {
    if (index != 90) runs.insert(result.output.substr(index == 99 ? 1 : 0));
  }
  CHECK(runs.size() == 2);
}

TEST_CASE_METHOD(Subtasks, "a program that stalls until its batch is handed over spoils nothing") {
  Job job = open_job(probing());
  for (int i = 0; i < 50; ++i) job.submit("");
  read_indexes(job, 50);
  const pid_t program = running_programs().at(0);
  ::kill(program, SIGSTOP);
  for (int i = 0; i < 50; ++i) job.submit("put out/" + std::to_string(i) + " x");
  job.close();
  REQUIRE(eventually([&] {
    return pool.server().output_of({"why", std::to_string(job.id()), "50"}).starts_with("running");
  }));
  ::kill(program, SIGCONT);
  for (const Result& result : job.results()) CHECK(result.error.empty());
  CHECK(names().size() == 50);
}

}  // namespace
}  // namespace p2hp::test
