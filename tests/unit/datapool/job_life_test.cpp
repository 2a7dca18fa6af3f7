#include <catch2/catch.hpp>

#include <fmt/format.h>

#include <numeric>
#include <random>

#include "tests/unit/datapool/life.hpp"

namespace p2hp::datapool {
namespace {

using Catch::Contains;
using Status = wire::JobStatus;

TEST_CASE_METHOD(Life, "a retry runs only the failed tasks, and withdraws their failures") {
  const std::uint64_t job = submit("array { count: 3 step: 1 }");
  finish(job, R"(results { index: 0 output: "a" } results { index: 1 failure: "bad" output: "x" }
                 results { index: 2 output: "c" })");
  CHECK(result(job, 1)->failure() == "bad");
  CHECK(retry(job, "key") == 1);
  CHECK(retry(job, "key") == 1);
  CHECK(retry(job) == 0);
  CHECK(status(job).state() == Status::CLOSED);
  CHECK_FALSE(result(job, 1));
  CHECK(grant(job, 9) == RangeSet{{1, 2}});
  finish(job, R"(results { index: 0 output: "late" } results { index: 1 output: "b" })");
  CHECK(has_succeeded(status(job)));
  CHECK(outputs(alice, job) == Outputs{"a", "", "c", "b"});
  CHECK(about<wire::ResultPage, wire::ReadResults>(job).results(1).superseded());
  CHECK(result(job, 1)->output() == "b");
}

TEST_CASE_METHOD(Life, "a cancelled job goes on where it stopped, unless it lacks tasks") {
  const std::uint64_t job = submit("array { count: 5 step: 1 }");
  grant(job, 3);
  finish(job, "results { index: 1 }");
  about<Status, wire::CancelJob>(job);
  CHECK(retry(job) == 4);
  CHECK(grant(job, 9) == RangeSet{{0, 1}, {2, 5}});

  const std::uint64_t half = submit("listed: true");
  add(half, "tasks { index: 0 }");
  about<Status, wire::CancelJob>(half);
  CHECK_THROWS_WITH(retry(half), Contains("submit it again"));
}

TEST_CASE_METHOD(Life, "every task's result is found, whatever batches they came in") {
  constexpr TaskIndex tasks = 10'000;
  const std::uint64_t job = submit(fmt::format("array {{ count: {} step: 1 }}", tasks));
  std::vector<TaskIndex> order(tasks);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937_64 random(7);
  std::ranges::shuffle(order, random);
  wire::JobResults batch;
  for (const TaskIndex index : order) {
    wire::Result& next = *batch.add_results();
    next.set_index(index);
    next.set_output(std::to_string(index));
    if (random() % 500 == 0 || index == order.back()) commit(job, std::exchange(batch, {}));
  }
  for (TaskIndex index = 0; index < tasks; index += 91) {
    CHECK(result(job, index)->output() == std::to_string(index));
  }
  CHECK_FALSE(result(job, tasks));
}

TEST_CASE_METHOD(Life,
                 "an output that was not declared fails its task, whatever the worker claims") {
  const std::uint64_t job = submit(R"(listed: true outputs: "{stem}.png")");
  add(job, R"(tasks { index: 0 input: "in/a*.jpg" } tasks { index: 1 input: "in/b*.jpg" })");
  finish_with_file(job, 0, "a*.png");
  CHECK(result(job, 0)->files_size() == 1);

  auto lie = parsed<wire::JobResults>(R"(results { index: 1 task { input: "bad.jpg" } })");
  *lie.mutable_results(0)->add_files() = uploaded(job, "bad.png", "?");
  commit(job, lie);
  CHECK_THAT(result(job, 1)->failure(), Contains("no declared output"));
  CHECK(result(job, 1)->files().empty());
  CHECK(result(job, 1)->task().input() == "in/b*.jpg");
}

TEST_CASE_METHOD(Life, "only a recorded success's puts show, and only under allowed names") {
  const std::uint64_t job = submit(R"(warm: true may_put: "out/")");
  add(job, "fill_to: 3");
  const auto put = [&](const std::string& result, const std::string& name,
                       const std::string& bytes) {
    auto batch = parsed<wire::JobResults>("results { " + result + " }");
    *batch.mutable_results(0)->add_puts() = uploaded(job, name, bytes);
    commit(job, batch);
  };
  put("index: 0", "out/a", "winner");
  put("index: 0", "out/a", "loser");
  put(R"(index: 1 failure: "bad")", "out/b", "failed");
  put("index: 2", "thesis", "vandal");
  CHECK(call<wire::NameList>(alice, wire::ListNames()).names_size() == 1);
  CHECK_THAT(result(job, 2)->failure(), Contains("may not"));

  about<wire::Done, wire::RemoveJob>(job);
  settle();
  CHECK(has(Blob::of("winner")));
  CHECK_FALSE(has(Blob::of("loser")));
  const auto listing = call<wire::Listing>(alice, parsed<wire::GetName>(R"(name: "out/a")"));
  CHECK(from_wire(listing.files(0).blob()) == Blob::of("winner"));
}

TEST_CASE_METHOD(Life, "a worker reads named data only after a look-up that its job allows") {
  const Blob model = upload(alice.peer, "weights");
  for (const char* name : {"model", "diary"}) call<wire::Done>(alice, naming(name, model));
  const wire::Syn access = access_to(submit(R"(warm: true may_get: "model")"));
  const auto look_up = [&](const std::string& name) {
    wire::Syn syn = access;
    syn.set_name(name);
    return ask_transfer(worker, syn);
  };
  CHECK(is_refused(look_up("diary"), ErrorCode::denied));
  CHECK(is_refused(ask_transfer(worker, reading(model, access)), ErrorCode::denied));
  CHECK(from_wire(look_up("model").syn_ack().named()) == model);
  CHECK(ask_transfer(worker, reading(model, access)).has_syn_ack());
}

TEST_CASE_METHOD(Life, "only a task's latest checkpoint is kept, until it has a result") {
  const std::uint64_t job = submit(R"(array { count: 3 step: 1 } checkpoints: "state")");
  save_checkpoint(job, 1, "first");
  save_checkpoint(job, 2, "first");
  save_checkpoint(job, 1, "second");
  restart();
  const wire::Inputs tasks = inputs(job, {{0, 3}});
  CHECK_FALSE(tasks.tasks(0).has_checkpoint());
  CHECK(from_wire(tasks.tasks(1).checkpoint().files(0).blob()) == Blob::of("second"));
  CHECK(ask_transfer(worker, reading(Blob::of("first"), access_to(job))).has_syn_ack());

  finish(job, "results { index: 2 }");
  save_checkpoint(job, 2, "too late");
  CHECK_FALSE(inputs(job, {{2, 3}}).tasks(0).has_checkpoint());
  CHECK_FALSE(has(Blob::of("first")));
  CHECK(has(Blob::of("second")));
  about<wire::Done, wire::RemoveJob>(job);
  settle();
  CHECK_FALSE(has(Blob::of("second")));
}

TEST_CASE_METHOD(Life, "a step is fed the outputs of the one before, once that has succeeded") {
  const std::uint64_t first = submit(R"(array { count: 3 first: 1 step: 1 } outputs: "*.txt")");
  const auto after = [&](std::uint64_t previous, bool each) {
    return submit(fmt::format("listed: {0} previous: {1} feeds {{ job: {2} each: {0} }}", each,
                              previous, first));
  };
  const std::uint64_t each = after(first, true);
  const std::uint64_t gather = after(each, false);
  CHECK(grant(gather, 1).empty());
  finish_with_file(first, 2, "same.txt");
  finish_with_file(first, 1, "same.txt");
  finish(first, R"(results { index: 0 failure: "bad" })");
  CHECK(status(gather).ending() == Status::EARLIER_STEP_FAILED);

  retry(gather);
  CHECK(status(each).held());
  finish_with_file(first, 0, "-a.txt");
  Outputs given;
  const wire::Inputs tasks = inputs(each, {{0, 9}});
  for (const wire::Task& task : tasks.tasks()) given.push_back(task.input());
  CHECK(given == Outputs{"./-a.txt", "task-2/same.txt", "task-3/same.txt"});
  CHECK(ask_transfer(worker, reading(Blob::of("1"), access_to(each))).has_syn_ack());

  finish(each, "results { index: 0 } results { index: 1 } results { index: 2 }");
  CHECK(about<wire::JobSpec>(gather, parsed<wire::GetSpec>("with_files: true")).files_size() == 3);
  CHECK(grant(gather, 9).size() == 1);
  about<wire::Done, wire::RemoveJob>(each);
  settle();
  CHECK(call<wire::JobList>(alice, wire::ListJobs()).jobs().empty());
  CHECK_FALSE(has(Blob::of("1")));
}

TEST_CASE_METHOD(Life, "outputs that clash with a step's own inputs end it with the cause") {
  const std::uint64_t first = submit(R"(outputs: "data")");
  auto spec = parsed<wire::JobSpec>(fmt::format(
      R"(previous: {0} feeds {{ job: {0} }} files {{ path: "data" kind: FOLDER }})", first));
  const std::uint64_t second = Scene::submit(spec);
  finish_with_file(first, 0, "data");
  CHECK(has_succeeded(status(first)));
  CHECK_THAT(status(second).refusal(), Contains("\"data\" occurs twice"));
}

TEST_CASE_METHOD(Life, "a step does not run on nothing when the one before matched no output") {
  const std::uint64_t first = submit(R"(outputs: "*.pgn")");
  const std::uint64_t second =
      submit(fmt::format("listed: true previous: {0} feeds {{ job: {0} each: true }}", first));
  finish(first, "results { index: 0 }");
  CHECK_THAT(status(second).refusal(), Contains("no task of job"));
}

TEST_CASE_METHOD(Life, "the earliest deadlines are granted first, also after a release") {
  const std::uint64_t job = submit("warm: true");
  add(job, "fill_to: 1000000000");
  CHECK(grant(job, 2) == RangeSet{{0, 2}});
  add(job, fmt::format("tasks {{ index: 1000000000 {} }} tasks {{ index: 1000000001 {} }}",
                       due_in(9000, false), due_in(1000, false)));
  CHECK(answers[0].shares_changed().jobs(0).overtaking() == 2);
  CHECK(status(job).tasks_due_size() == 2);
  const RangeSet soonest = grant(job, 1);
  CHECK(soonest.lowest() == 1'000'000'001);
  wire::Release release;
  release.set_epoch(epoch);
  *release.mutable_tasks() = job_tasks(JobId{job}, soonest);
  call<wire::Done>(dispatcher, release);
  CHECK(grant(job, 1) == soonest);
  CHECK(grant(job, 2) == RangeSet{{2, 3}, {1'000'000'000, 1'000'000'001}});
  CHECK(inputs(job, {{999'999'999, 1'000'000'001}}).tasks(1).has_deadline());
  finish(job, "results { index: 1000000001 }");
  CHECK(status(job).tasks_due_size() == 1);
}

TEST_CASE_METHOD(Life,
                 "J5: hard deadlines expire with no dispatcher's help, and soft ones do not") {
  const std::uint64_t whole = submit("array { count: 1000000000 step: 1 } " + due_in(60'000, true));
  const std::uint64_t some = submit("warm: true " + due_in(1000, false));
  add(some, fmt::format("tasks {{ index: 0 {} }} tasks {{ index: 1 {} }}", due_in(60'000, true),
                        due_in(1000, false)));
  pass(59s);
  CHECK(status(some).failed() == 0);
  restart();
  advance();
  pass(reporting_grace);
  CHECK(status(whole).ending() == Status::DEADLINE_PASSED);
  CHECK(result(some, 0)->cause() == wire::Result::EXPIRED);
  CHECK(status(some).expired() == 1);

  CHECK(retry(whole) == 1'000'000'000);
  CHECK(retry(some) == 1);
  pass(1h);
  CHECK_FALSE(has_ended(status(whole)));
  CHECK(status(some).failed() == 0);
  CHECK_FALSE(inputs(some, {{0, 1}}).tasks(0).deadline().hard());
}

TEST_CASE_METHOD(Life, "R8: a jump of the server's date moves no deadline, even over a restart") {
  const std::uint64_t job = submit(due_in(3'600'000, true));
  set_date_forward(GENERATE(5h, -5h));
  pass(30min);
  restart();
  advance();
  pass(29min);
  CHECK_FALSE(has_ended(status(job)));
  pass(2min);
  CHECK(has_ended(status(job)));
}

TEST_CASE_METHOD(Life, "a job that stops after k results records exactly k successes") {
  const std::uint64_t job = submit("warm: true stop_after: 2");
  add(job, "fill_to: 9");
  finish(job, R"(results { index: 5 } results { index: 3 failure: "bad" } results { index: 1 }
                 results { index: 0 })");
  CHECK(status(job).succeeded() == 2);
  CHECK(has_succeeded(status(job)));
  CHECK_THROWS_WITH(add(job, "fill_to: 10"), Contains("has enough results"));
}

}  // namespace
}  // namespace p2hp::datapool
