#include "datapool/client/forecast.hpp"

#include <catch2/catch.hpp>

#include "datapool/client/obstacles.hpp"

namespace p2hp::datapool {
namespace {

using Catch::Contains;
using Obstacle = wire::Explanation::Obstacle;

/// 100 tasks on 2 PCs with 4 places.
class Outlook {
 public:
  Outlook() {
    job.set_id(7);
    job.set_state(wire::JobStatus::CLOSED);
    job.set_tasks(100);
    pool.set_workers(2);
    pool.set_fit_workers(2);
    pool.set_places(4);
  }

  wire::RunningTask& running_for(std::chrono::milliseconds time) {
    pool.set_running(pool.running() + 1);
    wire::RunningTask& task = *pool.add_tasks();
    task.set_millis(time.count());
    return task;
  }

  Obstacle& lacking(Obstacle::Kind kind, std::uint32_t workers) {
    pool.set_fit_workers(0);
    Obstacle& obstacle = *pool.add_obstacles();
    obstacle.set_kind(kind);
    obstacle.set_workers(workers);
    return obstacle;
  }

  double seconds_left(std::optional<double> rate = {}) const {
    return forecast(job, pool, rate).value().left.count();
  }

  std::string warning_if_due_in(std::chrono::milliseconds time) {
    job.set_clock(5000);
    job.mutable_deadline()->set_due(5000 + time.count());
    return deadline_warning(job, forecast(job, pool)).value_or("");
  }

  wire::JobStatus job;
  wire::Explanation pool;
};

TEST_CASE_METHOD(Outlook, "subtasks' own deadlines count with all that are due before them") {
  job.set_mean_micros(1'000'000);
  const auto warning_with = [&](std::uint64_t tasks, std::int64_t due) {
    job.add_tasks_due()->set_due(due);
    job.mutable_tasks_due()->rbegin()->set_tasks(tasks);
    return subtask_deadline_warning(job, pool).value_or("");
  };
  CHECK(warning_with(16, 5000).empty());
  CHECK_THAT(warning_with(16, 6000),
             Contains("32 of them are due within 6.0 s") && Contains("8.0 s"));
  job.set_clock(5001);
  CHECK_THAT(*subtask_deadline_warning(job, pool), Contains("16 of its subtasks missed"));
}

TEST_CASE_METHOD(Outlook, "the work that is left is spread over the job's share of the places") {
  CHECK_FALSE(forecast(job, pool));
  job.set_succeeded(20);
  job.set_mean_micros(10'000'000);
  CHECK(seconds_left() == Approx(200));
  CHECK(forecast(as_far_as_needed(job, 28), pool).value().left.count() == Approx(20));
  running_for(8s);
  CHECK(seconds_left() == Approx(198));
  pool.set_micros_ahead(8'000'000);
  CHECK(seconds_left() == Approx(200));
  pool.set_other_users(1);
  CHECK(seconds_left() == Approx(400));
  CHECK(seconds_left(0.5) == Approx(160));
  pool.set_places(0);
  CHECK_FALSE(forecast(job, pool));
}

TEST_CASE_METHOD(Outlook, "the last task cannot be spread") {
  job.set_succeeded(99);
  job.set_mean_micros(10'000'000);
  CHECK(seconds_left() == Approx(10));
  wire::RunningTask& task = running_for(4s);
  CHECK(seconds_left() == Approx(6));
  task.set_progress(0.1F);
  CHECK(seconds_left(100) == Approx(36));
}

TEST_CASE_METHOD(Outlook, "a lost deadline is seen before any task has finished") {
  CHECK(warning_if_due_in(10s).empty());
  for (int task = 0; task < 4; ++task) running_for(2s);
  CHECK_THAT(warning_if_due_in(10s), Contains("job 7 cannot meet its deadline") &&
                                         Contains("at least 48 s") && Contains("goes on"));
  CHECK(warning_if_due_in(46s).empty());
  job.mutable_deadline()->set_hard(true);
  CHECK_THAT(warning_if_due_in(10s), Contains("expire"));
  CHECK_THAT(warning_if_due_in(-1s), Contains("has missed"));
  job.set_state(wire::JobStatus::FINISHED);
  CHECK(warning_if_due_in(-1s).empty());
}

TEST_CASE("the pace leaves out the wait for the first result, old times, and a round before") {
  Pace pace;
  const Instant start = Clock::now();
  for (int second = 0; second <= 30; ++second) pace.observe(start + second * 1s, 0);
  pace.observe(start + 32s, 20);
  CHECK(pace.per_second(2) == 10.0);
  CHECK_FALSE(pace.per_second(20));
  pace.observe(start + 100s, 100);
  pace.observe(start + 110s, 120);
  CHECK(pace.per_second(2) == 2.0);
  pace.observe(start + 111s, 90);
  CHECK_FALSE(pace.per_second(2));
}

TEST_CASE_METHOD(Outlook, "J6: the need that nobody meets is named, with the most that a PC has") {
  CHECK_FALSE(unmet_needs(pool));
  lacking(Obstacle::TAG, 1).set_name("gpu\x1b");
  lacking(Obstacle::PROGRAM, 1).set_name("blastp");
  CHECK_THAT(unmet_needs(pool).value(), Contains("all of its needs at once") &&
                                            Contains("\"blastp\"") &&
                                            Contains("\"gpu\\x1b\", which 1 of the 2 PCs lacks"));

  Obstacle& memory = lacking(Obstacle::MEMORY, 2);
  memory.set_wanted(64ULL << 30);
  memory.set_most(8ULL << 30);
  CHECK(unmet_needs(pool) ==
        "it needs 64.0 GiB of memory, and the most that any PC has is 8.0 GiB (ask for less with "
        "--memory)");
  pool.set_undecided_workers(1);
  CHECK_FALSE(unmet_needs(pool));
}

TEST_CASE_METHOD(Outlook, "a PC that rests may yet run what no other can") {
  lacking(Obstacle::USER, 2);
  CHECK_THAT(unmet_needs(pool).value(), Contains("for this user, which no PC gives"));
  CHECK_FALSE(waits_for_owners(pool));
  pool.set_resting_workers(1);
  CHECK_FALSE(unmet_needs(pool));
  CHECK(waits_for_owners(pool));
  pool.set_workers(0);
  CHECK_FALSE(is_unsettled(pool, true));
}

TEST_CASE_METHOD(Outlook, "a job that cannot be checked is told so, though its tasks can run") {
  lacking(Obstacle::TAG, 1).set_name("gpu");
  lacking(Obstacle::VOLUNTEERS, 0).set_wanted(3);
  pool.set_fit_workers(1);
  CHECK(lacks_only_checks(pool));
  CHECK_THAT(unmet_needs(pool).value(), Contains("3 different volunteers") && !Contains("gpu"));
}

}  // namespace
}  // namespace p2hp::datapool
