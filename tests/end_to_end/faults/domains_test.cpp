#include <catch2/catch.hpp>

#include <array>
#include <numeric>
#include <sstream>
#include <thread>

#include "tests/end_to_end/faults/held_tasks.hpp"
#include "tests/end_to_end/faults/stopwatch.hpp"

namespace p2hp::test {
namespace {

struct TwoDomains {
  Lan lan{{"--without", "dispatcher"}};
  Host& east = lan.add("dispatcher", "east");
  Host& west = lan.add("dispatcher", "west");

  bool east_gets_fenced() {
    return eventually([&] { return lan.server().has_logged("fences the dispatcher east"); });
  }

  int workers_in(const std::string& domain) const {
    int count = 0;
    for (const auto& [worker, its_domain] : lan.domains()) count += its_domain == domain ? 1 : 0;
    return count;
  }
};

std::vector<int> tasks_in(const std::string& output) {
  std::istringstream lines(output);
  std::vector<int> tasks;
  for (std::string line; std::getline(lines, line);) tasks.push_back(std::stoi(line));
  return tasks;
}

}  // namespace

TEST_CASE_METHOD(TwoDomains, "workers are placed by load, unless their invitation names a domain",
                 "[dispatchers]") {
  for (const char* name : {"named1", "named2", "named3"}) lan.add_worker(name, 1, "east");
  REQUIRE(workers_in("east") == 3);
  for (const char* name : {"free1", "free2", "free3"}) lan.add_worker(name);
  REQUIRE(workers_in("west") == 3);
  for (const char* name : {"free4", "free5"}) lan.add_worker(name);
  REQUIRE(workers_in("east") == 4);
  REQUIRE(workers_in("west") == 4);
}

TEST_CASE_METHOD(TwoDomains, "a lost dispatcher's workers move within 15 s, with their tasks",
                 "[dispatchers]") {
  const std::string fault = GENERATE("killed", "frozen");
  const Host& first = lan.add_worker("first", 1, "east");
  const Host& second = lan.add_worker("second", 1, "east");
  HeldTasks job(lan, 2);
  const std::vector<Run> runs = job.await_runs(2);
  lan.add_worker("idle", 2, "west");

  const Stopwatch stopwatch;
  fault == "killed" ? east.kill() : east.freeze();
  const std::string moved = "attached to the dispatcher west";
  REQUIRE(eventually([&] { return first.has_logged(moved) && second.has_logged(moved); }));
  REQUIRE(stopwatch.report("a " + fault + " dispatcher's workers moved") < 15);

  REQUIRE(east_gets_fenced());
  std::this_thread::sleep_for(1s);  // time for a needless run to start
  REQUIRE(job.finish_all().out == runs[0].output + runs[1].output);
  REQUIRE(job.runs_seen() == 2);
}

TEST_CASE_METHOD(TwoDomains, "a worker that notices a frozen dispatcher last still keeps its task",
                 "[dispatchers]") {
  const Host& worker = lan.add_worker("worker", 2, "east");
  HeldTasks cancelled(lan, 1);
  cancelled.await_run_on(worker);
  HeldTasks job(lan, 1);
  const Run run = job.await_run_on(worker);
  lan.add_worker("idle", 1, "west");

  // The monitor last hears of the east almost a heartbeat before the worker does.
  lan.add_worker("news", 1, "east");
  std::this_thread::sleep_for(1700ms);
  lan.user().output_of({"cancel", "1"});
  REQUIRE(eventually([&] { return cancelled.runs().empty(); }));
  east.freeze();

  const Stopwatch stopwatch;
  REQUIRE(eventually([&] { return worker.has_logged("attached to the dispatcher west"); }));
  stopwatch.report("the last worker to notice moved");
  REQUIRE_FALSE(lan.server().has_logged("fences"));
  REQUIRE(east_gets_fenced());
  stopwatch.report("its dispatcher was fenced");
  REQUIRE(job.finish_all().out == run.output);
  REQUIRE(job.runs_seen() == 1);
}

TEST_CASE_METHOD(TwoDomains, "an old dispatcher that wakes up changes no result", "[dispatchers]") {
  const Host& old_worker = lan.add_worker("old", 1, "east");
  HeldTasks job(lan, 2);
  const Run stale = job.await_run_on(old_worker);
  lan.cut_off({&east, &old_worker});
  job.finish(stale);
  const Run last = job.await_run_on(old_worker);  // so the dispatcher has the stale result
  east.freeze();
  old_worker.freeze();

  const Host& new_worker = lan.add_worker("new", 1, "west");
  const Run fresh = job.await_run_on(new_worker);
  REQUIRE(fresh.task == stale.task);
  job.finish(fresh);
  REQUIRE(eventually([&] { return lan.successes() == std::vector{1}; }));

  for (const Host* host : std::array<const Host*, 2>{&east, &old_worker}) {
    lan.reconnect(*host);
    host->thaw();
  }
  job.finish(last);  // reported after the stale one, so that one has been offered by the end
  REQUIRE(job.client().wait(60s).out == fresh.output + last.output);
  REQUIRE(lan.user().p2hp({"get", "1"}).out == fresh.output + last.output);
  REQUIRE(lan.successes() == std::vector{2});
}

TEST_CASE_METHOD(TwoDomains, "an idle domain takes work from a busy one", "[dispatchers]") {
  const Host& busy = lan.add_worker("busy", 1, "east");
  HeldTasks job(lan, 6);  // few enough to be granted to the east at once
  job.await_run_on(busy);

  const Host& idle = lan.add_worker("idle", 1, "west");
  for (int taken = 0; taken < 5; ++taken) job.finish(job.await_run_on(idle));
  const Finished finished = job.finish_all();
  REQUIRE(finished.out == job.first_outputs());
  REQUIRE(tasks_in(finished.out).size() == 6);
}

TEST_CASE_METHOD(TwoDomains, "R5: a range that is split and moved many times has each result once",
                 "[dispatchers]") {
  constexpr int count = 120;
  const std::array workers = {&lan.add_worker("first", 2, "east"),
                              &lan.add_worker("second", 2, "west")};
  HeldTasks job(lan, count);
  // A domain without workers gives its tasks back, and gets a share again when one returns.
  for (int round = 0; round < 20; ++round) {
    Host& leaving = *workers.at(round % 2);
    const Host& staying = *workers.at(1 - round % 2);
    job.finish(job.await_run_on(leaving));
    leaving.kill();
    for (int i = 0; i < 3; ++i) job.finish(job.await_run_on(staying));
    leaving.start();
  }
  const Finished finished = job.finish_all();
  std::vector<int> all(count);
  std::iota(all.begin(), all.end(), 0);
  REQUIRE(tasks_in(finished.out) == all);
  REQUIRE(lan.successes() == std::vector{count});
}

TEST_CASE("a domain that is cut off finishes what it was granted, and delivers later",
          "[monitors]") {
  Lan lan({"--without", "dispatcher"});
  const Host& dispatcher = lan.add("dispatcher", "island");
  const Host& worker = lan.add_worker("worker");
  HeldTasks job(lan, 6);
  job.await_run_on(worker);

  lan.cut_off({&dispatcher, &worker});
  REQUIRE(eventually([&] { return lan.server().has_logged("fences the dispatcher island"); }));
  for (int task = 0; task < 6; ++task) job.finish(job.await_run_on(worker));
  REQUIRE(lan.successes() == std::vector{0});

  lan.reconnect(dispatcher);
  lan.reconnect(worker);
  REQUIRE(job.client().wait(30s).out == job.first_outputs());
}

TEST_CASE("another monitor leads within 10 s, and a waiting run continues", "[monitors]") {
  const std::string fault = GENERATE("killed", "frozen");
  Lan lan({"--without", "monitor,dispatcher"});
  Host& leader = lan.add("monitor", "leader");
  const Host& standby = lan.add("monitor", "standby");
  lan.add("dispatcher", "dispatcher");
  const Host& worker = lan.add_worker("worker");
  HeldTasks job(lan, 30);  // more than the first grant holds
  job.await_run_on(worker);
  REQUIRE_FALSE(standby.has_logged("leads the pool"));

  const Stopwatch stopwatch;
  fault == "killed" ? leader.kill() : leader.freeze();
  REQUIRE(eventually([&] { return standby.has_logged("leads the pool"); }));
  REQUIRE(stopwatch.report("a " + fault + " leader was replaced") < 10);

  for (int task = 0; task < 15; ++task) job.finish(job.await_run_on(worker));
  fault == "killed" ? leader.start() : leader.thaw();
  const Finished finished = job.finish_all();
  REQUIRE(finished.status == 0);
  REQUIRE(finished.out == job.first_outputs());
  REQUIRE(job.runs_seen() == 30);
  REQUIRE(leader.count_in_log("leads the pool") == 1);
}

}  // namespace p2hp::test
