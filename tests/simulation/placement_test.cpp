// Where tasks run: needs, locality, copies and broken PCs; and what users are told of it.

#include <catch2/catch.hpp>

#include "fdtp/values/limits.hpp"
#include "tests/simulation/stories.hpp"

namespace p2hp::simulation {
namespace {

using limits::gibibyte;
using Obstacle = wire::Explanation::Obstacle;

wire::Peeked peek(SimulatedPool& pool, const JobStory& job, const std::string& asker = "user") {
  wire::Peek request;
  request.set_job(number(job.id));
  return pool.ask_monitor(asker, wrap(request)).peeked();
}

TEST_CASE("J6: a job that no PC can run says why, holds up no other, and starts when one can") {
  const auto [workload, kind] = GENERATE(table<Workload, Obstacle::Kind>({
      {{.cores = 2}, Obstacle::CORES},
      {{.memory_bytes = 17 * gibibyte}, Obstacle::MEMORY},
      {{.disk_bytes = 100 * gibibyte, .shared_file = "model"}, Obstacle::DISK},
      {{.program = "blastp"}, Obstacle::PROGRAM},
      {{.tag = "gpu"}, Obstacle::TAG},
      {{.folder = "/opt/conda/envs/bio"}, Obstacle::FOLDER},
  }));
  const unsigned domains = GENERATE(1U, 2U);
  CAPTURE(kind, domains);
  SimulatedPool pool({.dispatchers = domains, .workers = 0});
  staff_domains(pool, domains);
  pool.pcs().at("w1").shared_folders = {"/opt/con"};
  Workload many = workload;
  many.tasks = 100;
  const JobStory& picky = pool.submit(many);
  pool.run_for(100ms);
  run_until_ends(pool, pool.submit({.tasks = 20}), 1s);

  const wire::Explanation told = why(pool, picky);
  CHECK((told.workers() == domains && told.fit_workers() == 0 && told.places() == 0));
  REQUIRE(told.obstacles_size() == 1);
  CHECK((told.obstacles(0).kind() == kind && told.obstacles(0).workers() == domains));

  pool.add_worker("able", 2, "d1");
  SimulatedPc& able = pool.pcs().at("able");
  able.memory_bytes = able.free_disk_bytes = 200 * gibibyte;
  able.programs = {"blastp"};
  able.tags = {"gpu"};
  able.shared_folders = {"/opt/conda"};
  pool.finish(3s);
  CHECK(runs_on(picky, "able") == 100);
}

TEST_CASE("a job starts when a PC is tagged for it") {
  SimulatedPool pool({});
  const JobStory& job = pool.submit({.tag = "gpu"});
  pool.run_for(1min);
  pool.pcs().at("w2").tags = {"gpu"};
  pool.finish(3s);
  CHECK(runs_on(job, "w2") == 1);
}

TEST_CASE("many jobs for one PC leave no other PC idle") {
  SimulatedPool pool({.workers = 3});
  pool.pcs().at("w1").tags = {"gpu"};
  for (int i = 0; i < 40; ++i) pool.submit({.tasks = 10, .task_time = 1h, .tag = "gpu"});
  pool.run_for(5s);
  run_until_ends(pool, pool.submit({.tasks = 20, .task_time = 1s}), 11s);
}

TEST_CASE("memory takes slots, so a PC runs no more tasks than it has memory for") {
  SimulatedPool pool({.workers = 1, .slots = 8});
  const JobStory& job = pool.submit({.tasks = 8, .task_time = 10s, .memory_bytes = 5 * gibibyte});
  pool.run_for(5s);
  CHECK((running(job) == 2 && job.runs[0].slots == 3));
  pool.finish();
}

TEST_CASE("a task that runs out of memory gets double at no retry, until no PC has more") {
  const std::uint64_t use = GENERATE(40 * gibibyte, 49 * gibibyte);
  SimulatedPool pool({.workers = 2, .slots = 4});
  pool.pcs().at("w2").memory_bytes = 48 * gibibyte;
  await_heartbeats(pool);
  const JobStory& job =
      pool.submit({.retries = 0, .memory_use = use, .memory_bytes = 4 * gibibyte});
  run_until_ends(pool, job, 1s);
  CHECK(job.runs.size() == 5);  // with 4, 8, 16, 32 and 48
  CHECK((job.runs.back().worker == "w2" && job.runs.back().slots == 4));
  CHECK((job.results.at(0).cause() == wire::Result::OUT_OF_MEMORY) == (use > 48 * gibibyte));
}

TEST_CASE("a job goes to the PC that has its shared files, but leaves no slot idle for that") {
  SimulatedPool pool({.workers = 4});
  pool.pcs().at("w3").tags = {"first"};
  pool.submit({.tag = "first", .shared_file = "model"});
  pool.finish();
  const JobStory& again = pool.submit({.shared_file = "model"});
  pool.finish();
  CHECK(runs_on(again, "w3") == 1);
  pool.submit({.tasks = 4, .task_time = 10s, .shared_file = "model"});
  pool.finish(11s);
}

TEST_CASE("tasks go to the PCs that have their own files") {
  SimulatedPool pool({.workers = 4});
  const JobStory& first = pool.submit({.tasks = 24,
                                       .task_time = 1s,
                                       .warm = true,
                                       .long_every = 5,
                                       .long_time = 1300ms,
                                       .batch = 24,
                                       .own_files = "photo"});
  pool.finish();
  const JobStory& second =
      pool.submit({.tasks = 24, .task_time = 1s, .warm = true, .batch = 24, .own_files = "photo"});
  pool.finish(6500ms);
  const auto is_at_home = [&](const Run& run) {
    return std::ranges::find(first.runs, run.index, &Run::index)->worker == run.worker;
  };
  CHECK(std::ranges::count_if(second.runs, is_at_home) >= 22);
}

TEST_CASE("J7: the last task on the slowest PC is copied, and the first result wins") {
  const unsigned domains = GENERATE(1U, 2U);
  SimulatedPool pool({.dispatchers = domains, .workers = 2});
  pool.pcs().at("w1").slowness = 100;
  const JobStory& job = pool.submit({.tasks = 6, .task_time = 2s});
  pool.finish(14s);
  CHECK((runs_on(job, "w1") == 1 && runs_on(job, "w2") == 6));
}

TEST_CASE("the run that loses is ended while its job goes on") {
  SimulatedPool pool({.workers = 2});
  pool.pcs().at("w1").slowness = 100;
  const JobStory& job =
      pool.submit({.tasks = 7, .task_time = 2s, .warm = true, .submit_pause = 1h, .batch = 6});
  pool.run_for(13s);
  CHECK((job.results.size() == 6 && job.runs.size() == 7 && running(job) == 0));
}

TEST_CASE("when a lost worker comes back with a task's result, the second run is ended") {
  SimulatedPool pool({.workers = 2});
  const JobStory& job =
      pool.submit({.tasks = 2, .task_time = 1min, .warm = true, .submit_pause = 1h, .batch = 1});
  run_until_starts(pool, job, 1);
  pool.isolate(job.runs[0].worker);
  run_until_starts(pool, job, 2);
  pool.network().heal();
  pool.run_until([&] { return !job.results.empty(); });
  pool.run_for(100ms);
  CHECK(running(job) == 0);
}

TEST_CASE("J7: a job's only task leaves a PC that earlier jobs have shown to be slow") {
  SimulatedPool pool({.workers = 2});
  pool.pcs().at("w1").slowness = 8;
  pool.submit({.tasks = 200, .task_time = 200ms});
  pool.finish();
  pool.submit({.task_time = 10s});  // takes the fast PC
  pool.run_for(100ms);
  const JobStory& job = pool.submit({.task_time = 20s});
  pool.finish(31s);
  CHECK((runs_on(job, "w1") == 1 && runs_on(job, "w2") == 1));
}

TEST_CASE("healthy long tasks are not copied") {
  SimulatedPool pool({.workers = 4});
  const JobStory& only = pool.submit({.task_time = 5h});
  pool.finish(6h);
  const JobStory& uneven =
      pool.submit({.tasks = 9, .task_time = 10min, .long_every = 3, .long_time = 25min});
  pool.finish(2h);
  const JobStory& saving = pool.submit(
      {.tasks = 9, .task_time = 1s, .long_every = 9, .long_time = 10min, .checkpoint_every = 2s});
  pool.finish(11min);
  CHECK(only.runs.size() == 1);
  CHECK(uneven.runs.size() == 9);
  CHECK(saving.runs.size() == 9);
}

TEST_CASE("a copy gives way to real work") {
  SimulatedPool pool({.workers = 2});
  const JobStory& job =
      pool.submit({.tasks = 4, .task_time = 100ms, .long_every = 4, .long_time = 1min});
  run_until_starts(pool, job, 5);
  run_until_ends(pool, pool.submit({}), 1s);
  pool.finish(1min);
  const Run& original = *std::ranges::find(job.runs, 3U, &Run::index);
  CHECK(original.ended - original.started == 1min);
}

TEST_CASE("J1: a PC that fails every task is set aside after a few, and is tried again later") {
  const unsigned retries = GENERATE(0U, 2U);
  const Duration task_time = GENERATE(Duration(100ms), Duration(1min));
  const unsigned broken = GENERATE(1U, 3U);
  CAPTURE(retries, task_time.count(), broken);
  SimulatedPool pool({.workers = 1 + broken});
  for (auto& [name, pc] : pool.pcs()) pc.fails_everything = name != "w2";
  const JobStory& job = pool.submit({.tasks = 50'000, .task_time = task_time, .retries = retries});
  pool.run_until([&] { return job.results.size() >= 1 + 3 * broken; }, 1h);
  if (task_time < 1s) {
    CHECK(runs_on(job, "w1") == 3);
    const wire::Explanation told = why(pool, job);
    CHECK((told.set_aside_size() == int(broken) && told.places() == 1));
    pool.run_for(220s);  // pauses of 30 s, 1 min and 2 min
    CHECK(runs_on(job, "w1") == 6);
  }
  CHECK(runs_on(job, "w1") <= 8);
  pool.pcs().at("w1").fails_everything = false;
  for (int minutes = 0; runs_on(job, "w1") < 20; ++minutes) {
    REQUIRE(minutes < 60);
    pool.run_for(1min);
  }
  CHECK(job.status.failed() == 0);
}

TEST_CASE("J1: a broken PC does not eat a job that waits for the sound ones") {
  SimulatedPool pool({.workers = 1});
  run_until_starts(pool, pool.submit({.task_time = 10min}), 1);
  pool.add_worker("broken", 1);
  pool.pcs().at("broken").fails_everything = true;
  const JobStory& job = pool.submit({.tasks = 100, .retries = 2});
  pool.run_for(5min);
  CHECK(why(pool, job).set_aside().at(0).worker() == "broken");
  pool.finish();
  CHECK((job.status.failed() == 0 && runs_on(job, "broken") == 3));
}

TEST_CASE("J1: a PC that has failed two jobs gets no third") {
  SimulatedPool pool({.workers = 2});
  pool.pcs().at("w1").fails_everything = true;
  for (int i = 0; i < 2; ++i) {
    pool.submit({.tasks = 10, .task_time = 100ms, .retries = 2});
    pool.finish();
  }
  const JobStory& third = pool.submit({.tasks = 10, .task_time = 100ms});
  pool.finish();
  CHECK((runs_on(third, "w1") == 0 && third.status.failed() == 0));
}

TEST_CASE("a PC that lacks one job's program is kept from that job only") {
  SimulatedPool pool({.workers = 2});
  for (auto& [name, pc] : pool.pcs()) pc.programs = {"blastp"};
  pool.submit({.program = "blastp"});
  pool.finish();
  pool.pcs().at("w1").programs = {};  // which its next heartbeat will tell
  const JobStory& job =
      pool.submit({.tasks = 10, .task_time = 1s, .retries = 0, .program = "blastp"});
  pool.run_for(100ms);
  CHECK(why(pool, job).set_aside().at(0).reason() == "it lacks the job's program");
  const JobStory& other = pool.submit({.tasks = 5});
  pool.finish();
  CHECK((runs_on(job, "w1") == 1 && runs_on(other, "w1") == 5));
}

TEST_CASE("J2: tasks that fail everywhere are blamed, and no PC is") {
  SimulatedPool pool({.workers = 3});
  const JobStory& job = pool.submit(
      {.tasks = 300, .task_time = 100ms, .retries = 2, .doomed_every = GENERATE(2U, 50U)});
  while (!job.ended) {
    pool.run_for(500ms);
    REQUIRE(why(pool, job).set_aside().empty());
  }
  pool.finish();
  for (const wire::Result& result : job.results) {
    if (!result.failure().empty()) CHECK((result.tries() == 3 && result.workers_size() == 3));
  }
}

TEST_CASE("J2: a long task that fails does not go from domain to domain for ever") {
  SimulatedPool pool({.dispatchers = 2, .workers = 2});
  pool.submit({.tasks = 20,
               .task_time = 1ms,
               .retries = 2,
               .long_every = 20,
               .long_time = 5100ms,
               .doomed_every = 20});
  pool.finish(1min);
}

TEST_CASE("J2: when every PC fails every task, the job fails promptly") {
  const unsigned workers = GENERATE(1U, 2U, 5U);
  SimulatedPool pool({.workers = workers});
  const JobStory& job =
      pool.submit({.tasks = 200, .task_time = 1ms, .retries = 2, .doomed_every = 1});
  pool.finish(2s);
  CHECK(job.runs.size() == 600);
}

TEST_CASE("J2: a failing job does not wait for ever for a PC that is busy with another") {
  SimulatedPool pool({.workers = 2});
  pool.submit({.tasks = 2});  // which shows that both are sound
  pool.finish();
  run_until_starts(pool, pool.submit({.task_time = 10h}), 1);
  run_until_ends(pool, pool.submit({.tasks = 200, .retries = 2, .doomed_every = 1}), 40s);
}

TEST_CASE("a job's owner is told what runs, what is ahead and who else is there; nobody else is") {
  SimulatedPool pool({.dispatchers = 2, .workers = 2, .slots = 2});
  pool.submit({.tasks = 100, .task_time = 1h, .user = "ann"});
  const JobStory& first = pool.submit({.tasks = 102, .task_time = 10s});
  pool.run_for(18s);
  const JobStory& second = pool.submit({});
  pool.run_for(100ms);

  const wire::Explanation of_first = why(pool, first);
  CHECK((of_first.running() == 2 && of_first.places() == 4 && of_first.jobs_ahead().empty()));
  REQUIRE(of_first.tasks_size() == 2);
  CHECK(of_first.tasks(0).worker() != of_first.tasks(1).worker());
  const wire::Explanation of_second = why(pool, second);
  CHECK((of_second.running() == 0 && of_second.fit_workers() == 2 && of_second.other_users() == 1));
  CHECK(of_second.jobs_ahead(0) == number(first.id));
  CHECK(double(of_second.micros_ahead()) == Approx(1e9).epsilon(0.01));
  CHECK(why(pool, first, "ann").ByteSizeLong() == 0);
}

TEST_CASE("a running task's output is passed on to its owner only") {
  SimulatedPool pool({.dispatchers = 2, .workers = 2});
  const JobStory& job = pool.submit({.task_time = 1h});
  run_until_starts(pool, job, 1);
  const wire::Peeked seen = peek(pool, job);
  CHECK((seen.output() == job.input_of(0) && seen.worker() == job.runs[0].worker));
  CHECK(peek(pool, job, "ann").ByteSizeLong() == 0);
}

TEST_CASE("questions are answered in time although a worker or a dispatcher is silent or gone") {
  const std::string fate = GENERATE("worker frozen", "dispatcher frozen", "dispatcher killed");
  CAPTURE(fate);
  SimulatedPool pool({.workers = 1});
  const JobStory& job = pool.submit({.task_time = 1h});
  run_until_starts(pool, job, 1);
  Machine& victim = pool.machine(fate.starts_with("worker") ? "w1" : "d1");
  fate.ends_with("frozen") ? victim.freeze() : victim.kill();
  const Instant start = pool.now();
  CHECK(peek(pool, job).attempt() == 0);
  CHECK(why(pool, job).workers() == (fate.starts_with("worker") ? 1 : 0));
  CHECK(pool.now() - start < 4100ms);
}

}  // namespace
}  // namespace p2hp::simulation
