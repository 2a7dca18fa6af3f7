#include "lone_worker.hpp"

namespace p2hp::worker {
namespace {

using Catch::Contains;

wire::Task due_in(TaskIndex index, std::int64_t millis, bool hard = false) {
  wire::Task made = task(index);
  made.mutable_deadline()->set_due(LoneWorker::first_reading + millis);
  made.mutable_deadline()->set_hard(hard);
  return made;
}

wire::Preempt preemption(const RangeSet& tasks, bool discard = false, std::uint64_t job = 1) {
  wire::Preempt request;
  *request.mutable_tasks() = job_tasks(JobId{job}, tasks);
  request.set_discard(discard);
  return request;
}

/// Fails each fetch that has this content, and lets the others succeed.
void fetch_all_but(LoneWorker& worker, const std::string& content, ErrorCode code) {
  for (int round = 0; round < 100; ++round, worker.pass(50ms)) {
    if (worker.fetches.empty()) continue;
    const bool fails = std::ranges::count(worker.fetches[0].blobs, Blob::of(content)) > 0;
    worker.answer_fetch(fails ? std::optional(Error(code, "it is gone")) : std::nullopt);
  }
}

/// Each takes a second, so that no two share a batch.
void finish_all(LoneWorker& worker) {
  wire::Result slow;
  slow.set_micros(1'000'000);
  while (!worker.running.empty()) worker.finish(worker.running.begin()->first, slow);
}

TEST_CASE("urgent tasks go first, and a job's subtasks by their deadlines") {
  LoneWorker worker;
  worker.assign({task(0), task(1), due_in(2, 9000)});
  worker.assign({task(10)}, 2);
  worker.assign({due_in(3, 7000), due_in(4, 8000)});
  worker.assign({task(20), task(21)}, 3, true);
  finish_all(worker);
  CHECK(worker.started == Indexes{2, 20, 21, 10, 3, 4, 0, 1});
}

TEST_CASE("a wide task waits for its slots, and only urgent tasks pass it") {
  LoneWorker worker(3);
  worker.assign({task(0), task(1, 3), task(2)});
  CHECK(worker.started == Indexes{0});
  worker.assign({task(10, 2)}, 2, true);
  worker.finish(0);
  CHECK(worker.started == Indexes{0, 10});
  worker.finish(1);
  CHECK(worker.started == Indexes{0, 10, 1});
  worker.pass(heartbeat_interval);
  CHECK(worker.heartbeats.back().running() == 3);
}

TEST_CASE("a task that is wider than the PC takes all of it") {
  LoneWorker worker(2);
  worker.assign({task(0, 8), task(1)});
  CHECK(worker.started == Indexes{0});
}

TEST_CASE("a batch ends before a subtask with other memory or an imminent hard deadline") {
  LoneWorker worker;
  wire::Task greedy = task(3);
  greedy.set_memory_bytes(1 << 30);
  worker.assign({task(0), task(1), task(2), greedy});
  worker.finish();
  CHECK(worker.running.at(0).tasks.size() == 2);

  worker.assign({due_in(4, 300), due_in(5, 400), due_in(6, 500, true)});
  worker.break_off();
  CHECK(worker.started.back() == 4);
  CHECK(worker.running.at(0).tasks.size() == 2);
}

TEST_CASE("J5: a queued task expires at its hard deadline, and is never started") {
  LoneWorker worker;
  worker.assign({task(0)});
  wire::Task doomed = due_in(1, 500, true);
  *doomed.add_files() = file("own", "input");
  worker.assign({doomed, due_in(2, 500), due_in(3, -1, true)});
  worker.answer_fetch();
  worker.pass(499ms);
  CHECK(worker.news == News{"result 3"});
  worker.pass(1ms);
  CHECK(worker.results.at(1).cause() == wire::Result::EXPIRED);
  CHECK(worker.held.empty());
  finish_all(worker);
  CHECK(worker.started == Indexes{0, 2});
}

TEST_CASE("a job's hard deadline stops its running task, and expires all") {
  LoneWorker worker;
  *worker.description.mutable_terms()->mutable_deadline() = due_in(0, 3000, true).deadline();
  worker.assign({task(0), task(1)});
  worker.pass(2999ms);
  CHECK(worker.stops.empty());
  worker.pass(1ms);
  CHECK(worker.stops == std::vector{std::pair(RangeSet{{0, 1}}, Parting::at_once)});
  worker.break_off();
  CHECK(worker.started == Indexes{0});
  CHECK(worker.results.at(0).cause() == wire::Result::EXPIRED);
  CHECK(worker.results.at(1).cause() == wire::Result::EXPIRED);
}

TEST_CASE("tasks share a fetch, and a damaged input fails only the task that needs it") {
  LoneWorker worker;
  worker.assign({with_files(0), with_files(1), with_files(2), with_files(3)});
  CHECK(worker.fetches.at(0).blobs.size() == 8);
  fetch_all_but(worker, "input 2", ErrorCode::corrupt);
  finish_all(worker);
  CHECK(worker.started == Indexes{0, 1, 3});
  CHECK(worker.results.at(2).failure() == "it is gone");
  CHECK(worker.held.empty());
}

TEST_CASE("a task starts without a checkpoint that cannot be fetched any more") {
  LoneWorker worker;
  wire::Task resuming = with_files(0);
  *resuming.mutable_checkpoint()->add_files() = file("", "state");
  const ErrorCode code = GENERATE(ErrorCode::denied, ErrorCode::corrupt, ErrorCode::unavailable);
  worker.assign({resuming});
  fetch_all_but(worker, "state", code);
  if (code == ErrorCode::unavailable) {
    CHECK(worker.running.empty());
  } else {
    CHECK_FALSE(worker.running.at(0).tasks[0].has_checkpoint());
  }
}

TEST_CASE("a result is reported once all its files are uploaded, and they are held until settled") {
  LoneWorker worker;
  worker.assign({task(0)});
  wire::Result result;
  *result.add_files() = file("out", "a");
  *result.add_puts() = file("name", "b");
  *result.mutable_large_error() = to_wire(Blob::of("c"));
  worker.finish(0, result);
  CHECK(worker.uploads.at(0).blobs.size() == 3);
  CHECK(worker.news.empty());
  worker.answer_upload();
  CHECK(worker.news == News{"result 0"});
  CHECK(worker.held.size() == 3);
  worker.hear(settlement({{0, 1}}));
  CHECK(worker.held.empty());
}

TEST_CASE("long results fit the worker's frames, and one past the limits fails and says so") {
  LoneWorker worker;
  const auto result_with = [](std::size_t files) {
    wire::Result result;
    for (std::size_t i = 0; i < files; ++i) {
      *result.add_files() = file(std::string(200, 'x') + std::to_string(i), "");
    }
    return result;
  };
  const std::vector<std::size_t> counts = {1, 4000, 3900, 8000, 8000, 9000};
  for (std::size_t i = 0; i < counts.size(); ++i) {
    worker.assign({task(i)}, i == 1 ? 2 : 1);
    worker.finish(0, result_with(counts[i]));
  }
  while (!worker.uploads.empty()) worker.answer_upload();
  worker.reconnect();  // all are reported again, at once
  CHECK(worker.news.size() == 2 * counts.size());
  CHECK(worker.longest_message < limits::worker_frame);
  CHECK(worker.results.at(4).files_size() == 8000);
  CHECK_THAT(worker.results.at(5).failure(), Contains("pack them in an archive"));
  CHECK(worker.results.at(5).files().empty());
}

TEST_CASE("every preempted task is answered: running, queued, being fetched or not here") {
  LoneWorker worker;
  worker.assign({task(0), task(1), with_files(2), task(3)});
  worker.hear(preemption({{0, 3}, {9, 10}}));
  worker.hear(preemption({{7, 8}}, false, 99));
  CHECK(worker.news == News{"returned 1", "returned 2", "returned 9", "returned 7"});
  CHECK(worker.stops == std::vector{std::pair(RangeSet{{0, 1}}, Parting::with_checkpoint)});
  worker.answer_fetch();
  worker.break_off();
  CHECK(worker.news.back() == "returned 0");
  CHECK(worker.started == Indexes{0, 3});
  CHECK(worker.held.empty());
}

TEST_CASE("a preempted task that finishes first has its result, and can be given again") {
  LoneWorker worker;
  worker.assign({task(0)});
  worker.hear(preemption({{0, 1}}));
  worker.finish(0, failure_of(0, "by chance"));
  worker.assign({task(0)});
  worker.break_off();
  CHECK(worker.news == News{"result 0"});
  CHECK(worker.started == Indexes{0, 0, 0});
}

TEST_CASE("only the latest checkpoint is uploaded, after a pause") {
  LoneWorker worker;
  worker.assign({task(0)});
  for (const char* state : {"a", "b", "c"}) worker.checkpoint(state);
  worker.answer_upload();
  worker.checkpoint("d");
  worker.pass(900ms);
  CHECK(worker.uploads.empty());
  worker.pass(100ms);
  CHECK(worker.uploads.at(0).blobs == std::vector{Blob::of("d")});
  worker.answer_upload();
  worker.reconnect();
  CHECK(worker.checkpoints.size() == 3);
  CHECK(from_wire(worker.checkpoints.back().files(0).blob()) == Blob::of("d"));

  worker.checkpoint("e");
  worker.checkpoint("f");
  worker.finish();
  CHECK(worker.news.back() == "result 0");
  worker.answer_upload();
  CHECK(worker.news.back() == "result 0");
  CHECK(worker.held.empty());
}

TEST_CASE("once its allocation is ending, a worker believes no result") {
  const bool has_allocation = GENERATE(false, true);
  LoneWorker worker(1, has_allocation ? Instant() + 1h : never);
  worker.assign({task(0)});
  worker.core.leave(worker.now);
  wire::Result result;
  if (GENERATE(false, true)) result.set_failure("killed by SIGTERM");
  worker.finish(0, result);
  CHECK(std::ranges::count(worker.news, "result 0") == (has_allocation ? 0 : 1));
}

TEST_CASE("a task leaves only after its last checkpoint") {
  LoneWorker worker;
  worker.assign({task(0), task(1)});
  worker.checkpoint("first");
  worker.answer_upload();
  worker.checkpoint("last");
  worker.news.clear();

  SECTION("when it is preempted, which frees its slot at once") {
    worker.hear(preemption({{0, 1}}));
    worker.break_off();
    CHECK(worker.started == Indexes{0, 1});
    worker.answer_upload();
    CHECK(worker.news == News{"checkpoint 0", "returned 0"});
  }
  SECTION("when it fails") {
    worker.finish(0, failure_of(0, "by chance"));
    worker.answer_upload();
    CHECK(worker.news == News{"checkpoint 0", "result 0"});
  }
  SECTION("when the worker stops, which starts nothing more") {
    CHECK(worker.core.leave(worker.now));
    worker.break_off();
    CHECK_FALSE(worker.core.has_left());
    worker.answer_upload();
    CHECK(worker.core.has_left());
    CHECK(worker.heartbeats.back().slots() == 0);
    CHECK(worker.news == News{"returned 1", "checkpoint 0", "returned 0"});
  }
  SECTION("unless it is discarded") {
    worker.hear(preemption({{0, 1}}, true));
    worker.break_off();
    CHECK(worker.news == News{"returned 0"});
  }
  SECTION("unless the upload takes too long") {
    worker.hear(preemption({{0, 1}}));
    worker.break_off();
    worker.pass(1min);
    CHECK(worker.news == News{"returned 0"});
    worker.answer_upload();
    CHECK(worker.news == News{"returned 0"});
  }
  CHECK(worker.held.empty());
}

TEST_CASE("heartbeats list the long tasks with their progress, and follow a search at once") {
  LoneWorker worker(3);
  worker.assign({task(5)});
  worker.pass(500ms);
  worker.assign({task(6)});
  worker.tell(1, {.stay = worker.running.at(1).stay, .running = 6, .fraction = 0.25F});
  worker.pass(1s);
  worker.assign({task(7)});
  for (const char* name : {"blastp", "avx2", "blastp"}) {
    wire::LookFor request;
    request.add_programs(name);
    worker.hear(request);
  }
  CHECK(worker.sought == News{"blastp", "avx2"});
  worker.core.describe_again(worker.now);
  worker.pass({});

  const auto& listed = worker.heartbeats.at(0).tasks();
  REQUIRE(listed.size() == 2);
  CHECK(listed[0].index() == 5);
  CHECK(listed[0].millis() == 1500);
  CHECK_FALSE(listed[0].has_progress());
  CHECK(listed[1].progress() == 0.25F);
}

TEST_CASE("heartbeats tell the shortest time in which a result was acknowledged") {
  LoneWorker worker;
  TaskIndex index = 0;
  const auto told_after = [&](Duration answer) {
    worker.assign({task(index)});
    worker.finish();
    worker.pass(answer);
    worker.hear(settlement({{index, index + 1}}));
    ++index;
    worker.pass(heartbeat_interval);
    return worker.heartbeats.back().round_trip_millis();
  };
  CHECK(told_after(5s) == 0);
  CHECK(told_after(300ms) == 300);
  CHECK(told_after(100ms) == 100);
  CHECK(told_after(200ms) == 100);
}

TEST_CASE("a peek's offsets and bytes belong to one attempt") {
  LoneWorker worker;
  worker.assign({task(0), task(1)});
  wire::Peek request;
  request.set_job(1);
  request.set_output_offset(7);
  worker.hear(request, 1);
  CHECK(worker.peek_request.output_offset() == 0);
  worker.answer_peek(0, 1, "printed");
  CHECK(worker.peeked.at(1).output() == "printed");

  request.set_attempt(worker.peeked.at(1).attempt());
  worker.hear(request, 2);
  CHECK(worker.peek_request.output_offset() == 7);
  worker.finish();
  worker.answer_peek(0, 2, "the next task's");
  worker.hear(request, 3);
  CHECK(worker.peeked.at(2).ByteSizeLong() == 0);
  CHECK(worker.peeked.at(3).ByteSizeLong() == 0);
}

}  // namespace
}  // namespace p2hp::worker
