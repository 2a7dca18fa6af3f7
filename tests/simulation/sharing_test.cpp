// When tasks run: fair share, priorities, preemption, wide tasks and deadlines.

#include <catch2/catch.hpp>

#include "tests/simulation/stories.hpp"

namespace p2hp::simulation {
namespace {

constexpr std::uint64_t million = 1'000'000;

TEST_CASE("a small job is done within seconds behind another user's million tasks") {
  const Duration theirs = GENERATE(Duration(200us), Duration(2s), Duration(5h));
  const unsigned domains = GENERATE(1U, 3U);
  const unsigned slots = GENERATE(1U, 2U);
  CAPTURE(theirs.count(), domains, slots);
  SimulatedPool pool({.dispatchers = domains, .workers = 0});
  staff_domains(pool, domains, slots);
  pool.submit({.tasks = million, .task_time = theirs, .user = "ann"});
  pool.run_for(4s);
  const JobStory& small = pool.submit({.tasks = 4, .task_time = 200ms, .user = "bob"});
  run_until_starts(pool, small, 1, theirs < 1s ? 200ms : 3s);
  run_until_ends(pool, small, 3s);
}

TEST_CASE("a small job starts also behind tasks that have turned out far longer than the others") {
  SimulatedPool pool({.workers = 2});
  pool.submit(
      {.tasks = million, .task_time = 1ms, .long_every = 100, .long_time = 5h, .user = "ann"});
  pool.run_for(1min);
  run_until_ends(pool, pool.submit({.tasks = 4, .task_time = 200ms, .user = "bob"}), 5s);
}

TEST_CASE("10,000 queued jobs hold up no other user, and run in their order") {
  SimulatedPool pool({.workers = 0});
  std::vector<const JobStory*> queued;
  for (int i = 0; i < 10'000; ++i) {
    queued.push_back(&pool.submit({.task_time = 100ms, .warm = i % 10 == 0, .user = "ann"}));
    if (i % 100 == 0) pool.run_for(10ms);
  }
  pool.add_worker("w1", 1);
  pool.run_for(10s);
  run_until_ends(pool, pool.submit({.user = "bob"}), 200ms);
  CHECK((queued[95]->ended && queued[105]->runs.empty()));
}

TEST_CASE("users get equal time, however many jobs they have and however long their tasks are") {
  const auto [domains, slots] =
      GENERATE(table<unsigned, unsigned>({{1, 1}, {1, 3}, {1, 8}, {3, 1}, {2, 4}}));
  const Duration bobs = GENERATE(Duration(20ms), Duration(1s), Duration(7s));
  CAPTURE(domains, slots, bobs.count());
  SimulatedPool pool({.dispatchers = domains, .workers = 0});
  staff_domains(pool, domains, slots);
  const JobStory& ann =
      pool.submit({.tasks = million, .task_time = 1s, .user = "ann", .priority = 9, .by = 1h});
  for (int more = 0; more < 3; ++more) pool.submit({.tasks = million, .user = "ann"});
  pool.run_for(5s);
  const JobStory& bob = pool.submit({.tasks = million, .task_time = bobs, .user = "bob"});
  pool.run_for(20s);
  const Instant since = pool.now();
  pool.run_for(2min);
  const double half = 60.0 * domains * slots;
  CHECK(service(pool, ann, since) == Approx(half).epsilon(0.125));
  CHECK(service(pool, bob, since) == Approx(half).epsilon(0.125));
}

TEST_CASE("preemption takes the youngest tasks of the user most above their share, once") {
  SimulatedPool pool({.workers = 0});
  pool.add_worker("old", 2);
  const JobStory& ann = pool.submit({.tasks = 6, .task_time = 1h, .user = "ann"});
  pool.run_for(1min);
  pool.add_worker("young", 4);
  pool.run_for(1min);
  const JobStory& bob = pool.submit({.tasks = 100, .task_time = 1h, .user = "bob"});
  pool.run_for(5s);
  CHECK(running(ann) == 3);
  CHECK(runs_on(bob, "young") == 3);
  const JobStory& eve = pool.submit({.tasks = 100, .task_time = 1h, .user = "eve"});
  pool.run_for(50min);
  CHECK((running(ann) == 2 && running(bob) == 2 && running(eve) == 2));
  CHECK(ann.runs.size() + bob.runs.size() + eve.runs.size() == 11);
}

TEST_CASE("nothing is preempted while a slot is about to be free") {
  SimulatedPool pool({.workers = 2});
  const JobStory& ann = pool.submit({.tasks = 20, .task_time = 10s, .user = "ann"});
  pool.run_for(25500ms);
  pool.submit({.user = "bob"});
  pool.finish();
  CHECK(ann.runs.size() == 20);
}

TEST_CASE("two users with long tasks do not take one slot from each other again and again") {
  SimulatedPool pool({.workers = 1});
  const JobStory& ann = pool.submit({.tasks = 3, .task_time = 10min, .user = "ann"});
  pool.run_for(10s);
  const JobStory& bob = pool.submit({.tasks = 3, .task_time = 10min, .user = "bob"});
  pool.finish(61min);
  CHECK(ann.runs.size() == 4);
  CHECK(bob.runs.size() == 3);
  CHECK(ann.runs[1].started < bob.runs[1].started);
  CHECK(bob.runs[1].started < ann.runs[3].started);
}

TEST_CASE("a task that small jobs keep preempting finishes in the end, and uses no retry") {
  SimulatedPool pool({.workers = 1});
  const JobStory& ann = pool.submit({.task_time = 5min, .retries = 0, .user = "ann"});
  for (int small_jobs = 0; !ann.ended; ++small_jobs) {
    REQUIRE(small_jobs < 60);
    pool.run_for(20s);
    pool.submit({.task_time = 1s, .user = "bob"});
  }
  pool.finish();
  CHECK(ann.runs.size() > 3);
}

TEST_CASE("a preempted task goes on from its checkpoint") {
  const bool warm = GENERATE(false, true);
  SimulatedPool pool({.workers = 1});
  const JobStory& ann =
      pool.submit({.task_time = 1min, .warm = warm, .checkpoint_every = 20s, .user = "ann"});
  pool.run_for(30s);
  pool.submit({.user = "bob"});
  pool.finish(34s);
  REQUIRE(ann.runs.size() == 2);
  CHECK(ann.runs[1].resumed_at > 30s);
}

TEST_CASE("a checkpoint outlives its PC and its dispatcher") {
  SimulatedPool pool({.dispatchers = 2, .workers = 0});
  staff_domains(pool, 1);
  const JobStory& job = pool.submit({.task_time = 1min, .checkpoint_every = 20s});
  pool.run_for(45s);
  for (const char* lost : {"w1", "d1"}) pool.machine(lost).kill();
  pool.add_worker("w2", 1, "d2");
  pool.finish();
  CHECK(job.runs.back().resumed_at == 40s);
}

TEST_CASE("one user's jobs go by priority, then by deadline, then as they came") {
  SimulatedPool pool({.workers = 0});
  const auto submit = [&](Workload workload) {
    workload.tasks = workload.batch = 20;
    const JobStory* job = &pool.submit(workload);
    pool.run_for(100ms);
    return job;
  };
  const JobStory* low = submit({.priority = -1, .by = 1min});
  const JobStory* first = submit({.warm = true});
  const JobStory* second = submit({});
  const JobStory* later = submit({.by = 2h});
  const JobStory* sooner = submit({.warm = true, .by = 1h});
  const JobStory* high = submit({.warm = true, .priority = 1});
  pool.add_worker("w1", 1);
  pool.finish();
  Instant last{};
  for (const JobStory* job : {high, sooner, later, first, second, low}) {
    CAPTURE(job->name);
    CHECK(job->runs.front().started >= last);
    last = job->runs.back().started;
  }
}

TEST_CASE("a higher priority preempts its owner's tasks, and nobody else's") {
  const unsigned domains = GENERATE(1U, 2U);
  SimulatedPool pool({.dispatchers = domains, .workers = 0});
  const JobStory& low = pool.submit({.tasks = 100, .task_time = 1h});
  const JobStory& other =
      pool.submit({.tasks = 100, .task_time = 1h, .user = "ann", .priority = -5});
  pool.run_for(100ms);
  staff_domains(pool, domains, 4 / domains);
  pool.run_for(1min);
  const JobStory& same = pool.submit({.tasks = 100, .task_time = 1h});
  pool.run_for(1min);
  CHECK(same.runs.empty());
  const std::size_t others_runs = other.runs.size();
  const JobStory& high = pool.submit({.tasks = 100, .task_time = 1h, .priority = 1});
  run_until_starts(pool, high, 2, 3s);
  pool.run_for(10min);
  CHECK((running(high) == 2 && running(low) == 0));
  CHECK((running(other) == 2 && other.runs.size() == others_runs));
}

TEST_CASE("a deadline preempts its owner's other tasks, but only when time runs short") {
  SimulatedPool pool({.workers = 2});
  const JobStory& leisurely = pool.submit({.tasks = 8, .task_time = 1h});
  pool.run_for(1min);
  const JobStory& distant = pool.submit({.task_time = 1s, .by = 8h});
  pool.run_for(10min);
  CHECK((distant.runs.empty() && leisurely.runs.size() == 2));
  const JobStory& urgent = pool.submit({.task_time = 1s, .by = 20s, .hard = true});
  run_until_ends(pool, urgent, 10s);
  CHECK(urgent.status.succeeded() == 1);
}

TEST_CASE("J7: a late task is copied while the copy can still meet its deadline") {
  SimulatedPool pool({.workers = 3});
  pool.pcs().at("w1").slowness = 5;
  const JobStory& job = pool.submit({.tasks = 3, .task_time = 6s, .by = 22s, .hard = true});
  pool.finish();
  CHECK(job.status.succeeded() == 3);
}

TEST_CASE("a wide task is not starved by a stream of narrow ones") {
  const char* const streamer = GENERATE("user", "ann");
  SimulatedPool pool({.workers = 2, .slots = 4});
  pool.submit({.tasks = 8, .task_time = 2s, .long_every = 2, .long_time = 3s, .user = streamer});
  pool.run_for(500ms);
  const JobStory& wide = pool.submit({.task_time = 1s, .cores = 4});
  pool.run_for(100ms);
  const JobStory& narrow = pool.submit({.tasks = 1000, .task_time = 1700ms, .user = streamer});
  run_until_starts(pool, wide, 1, 3s);
  CHECK(wide.runs[0].slots == 4);
  CHECK(runs_on(narrow, wide.runs[0].worker == "w1" ? "w2" : "w1") > 0);
  pool.finish();
}

TEST_CASE("only tasks that are known to end in time run around a reservation") {
  SimulatedPool pool({.workers = 1, .slots = 4});
  const JobStory& first = pool.submit({.task_time = 1min, .time_limit = 61s});
  run_until_starts(pool, first, 1);
  const JobStory& wide = pool.submit({.task_time = 10s, .cores = 4});
  pool.run_for(100ms);
  const JobStory& unknown = pool.submit({.tasks = 2, .task_time = 1s});
  const JobStory& too_long = pool.submit({.tasks = 2, .task_time = 90s, .time_limit = 100s});
  // Its limit lets it begin; then its measured length lets it go on almost to the end.
  const JobStory& brief = pool.submit({.tasks = 200, .task_time = 2s, .time_limit = 30s});
  run_until_starts(pool, wide, 1, 61s);
  CHECK((unknown.runs.empty() && too_long.runs.empty()));
  CHECK(brief.results.size() >= 80);
  pool.finish();
}

TEST_CASE("a slot that wide tasks leave over is used") {
  SimulatedPool pool({.workers = 1, .slots = 3});
  const JobStory& wide = pool.submit({.tasks = 6, .task_time = 10s, .cores = 2});
  pool.run_for(1s);
  const JobStory& narrow = pool.submit({.tasks = 3, .task_time = 15s});
  run_until_ends(pool, narrow, 46s);
  run_until_ends(pool, wide, 15s);
}

TEST_CASE("a user's wide tasks get their share from another's long narrow ones") {
  SimulatedPool pool({.workers = 2, .slots = 4});
  const JobStory& narrow = pool.submit({.tasks = 100, .task_time = 1h, .user = "ann"});
  pool.run_for(1min);
  const JobStory& wide = pool.submit({.tasks = 100, .task_time = 1h, .cores = 4});
  run_until_starts(pool, wide, 1, 3s);
  pool.run_for(30min);
  CHECK((wide.runs.size() == 1 && running(narrow) == 4 && narrow.runs.size() == 8));
}

TEST_CASE("subtasks with deadlines overtake those that are granted already") {
  const unsigned domains = GENERATE(1U, 2U);
  SimulatedPool pool({.dispatchers = domains, .workers = 2});
  const JobStory& job = pool.submit({.tasks = 3000,
                                     .task_time = 1s,
                                     .warm = true,
                                     .submit_pause = 300ms,
                                     .batch = 50,
                                     .due_every = 150,
                                     .task_by = 5s,
                                     .hard = true});
  pool.run_for(30s);
  const auto is_dated = [](const wire::Result& result) { return result.index() % 150 == 149; };
  CHECK(std::ranges::count_if(job.results, is_dated) == 20);
  CHECK(job.status.failed() == 0);
}

TEST_CASE("J5: a subtask whose deadline passes in the queue is not started, and expires") {
  const bool hard = GENERATE(false, true);
  SimulatedPool pool({.workers = 1});
  const Instant start = pool.now();
  const JobStory& job = pool.submit({.tasks = 6,
                                     .task_time = 4s,
                                     .warm = true,
                                     .batch = 6,
                                     .due_every = 1,
                                     .task_by = 10s,
                                     .hard = hard});
  pool.finish();
  CHECK(job.status.expired() == (hard ? 4 : 0));
  CHECK(job.runs.size() == (hard ? 3 : 6));
  CHECK((job.runs.back().started < start + 10s) == hard);
}

TEST_CASE("J5: a domain that is cut off starts nothing past a hard deadline") {
  SimulatedPool pool({.workers = 1});
  const JobStory& job = pool.submit({.tasks = 8, .task_time = 4s, .by = 10s, .hard = true});
  run_until_starts(pool, job, 1);
  for (const char* beyond : {"server", "m1"})
    pool.network().cut(pool.machine("d1"), pool.machine(beyond));
  pool.run_for(1min);
  pool.network().heal();
  pool.finish();
  CHECK(job.runs.size() == 3);
  CHECK(job.status.ending() == wire::JobStatus::DEADLINE_PASSED);
}

TEST_CASE("urgent work waits for a PC that is fast enough, and other work does not") {
  const Duration by = GENERATE(Duration(0s), Duration(9s));
  SimulatedPool pool({.workers = 2});
  pool.pcs().at("w1").slowness = 10;
  pool.submit({.tasks = 200, .task_time = 200ms});
  pool.finish();
  const JobStory& dated = pool.submit({.tasks = 12,
                                       .task_time = 2s,
                                       .warm = true,
                                       .submit_pause = 25s,
                                       .batch = 4,
                                       .due_every = by > 0s ? 1U : 0U,
                                       .task_by = by});
  pool.run_for(24s);
  const std::ptrdiff_t before_length_was_known = runs_on(dated, "w1");
  pool.finish();
  CHECK((runs_on(dated, "w1") == before_length_was_known) == (by > 0s));
}

TEST_CASE("a retried job's failed tasks run again, also while it is still running") {
  const auto seed = GENERATE(range(1, 6));
  SimulatedPool pool({.dispatchers = 2, .workers = 3}, seed);
  const JobStory& job =
      pool.submit({.tasks = 40, .task_time = 100ms, .doomed_every = 10, .rounds = 3});
  pool.finish();
  CHECK(job.status.superseded() >= 3);
  CHECK((job.status.failed() == 4 && job.status.succeeded() == 36));
}

TEST_CASE("a job that has expired runs to its end when it is retried") {
  SimulatedPool pool({.workers = 1});
  const JobStory& job =
      pool.submit({.tasks = 8, .task_time = 4s, .by = 10s, .hard = true, .rounds = 1});
  const bool hears_of_it = GENERATE(false, true);
  run_until_starts(pool, job, 1);
  if (!hears_of_it) pool.network().cut(pool.machine("d1"), pool.machine("m1"));
  pool.run_for(12s);
  pool.network().heal();
  pool.finish();
  CHECK(job.status.succeeded() == 8);
}

}  // namespace
}  // namespace p2hp::simulation
