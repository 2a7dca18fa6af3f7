#include <catch2/catch.hpp>

#include <algorithm>
#include <thread>

#include "tests/end_to_end/faults/held_tasks.hpp"
#include "tests/end_to_end/faults/process_table.hpp"
#include "tests/end_to_end/faults/stopwatch.hpp"

namespace p2hp::test {
namespace {

bool goes_offline(const Lan& lan, const Host& worker) {
  return eventually([&] { return lan.domains().at(worker.name()).empty(); });
}

bool has_saved(const Host& worker, const Run& run) {
  const fs::path spool = worker.installation().home() / "worker/spool";
  return fs::exists(spool) && read_file(spool).find(run.output) != std::string::npos;
}

}  // namespace

TEST_CASE("a killed worker's task starts elsewhere within 1 s", "[workers]") {
  Lan lan;
  Host& victim = lan.add_worker("victim");
  HeldTasks job(lan, 1);
  job.await_run_on(victim);
  const Host& other = lan.add_worker("other");

  const Stopwatch stopwatch;
  victim.kill();
  const Run second = job.await_run_on(other);
  REQUIRE(stopwatch.report("a killed worker's task started elsewhere") < 1);
  REQUIRE(job.finish_all().out == second.output);
}

TEST_CASE("no process of a task survives its killed worker", "[workers]") {
  Lan lan;
  Host& victim = lan.add_worker("victim", 2);
  HeldTasks job(lan, 2, {}, "(trap '' TERM HUP; setsid sleep 999 &)");
  job.await_runs(2);
  std::vector<pid_t> processes;
  REQUIRE(eventually([&] {
    processes = victim.processes();
    return std::ranges::count(processes, Words{"sleep", "999"}, command_line_of) == 2;
  }));

  victim.kill();
  REQUIRE(eventually([&] { return std::ranges::none_of(processes, is_alive); }, 5s));
}

TEST_CASE("R6: a frozen or cut-off worker's task starts elsewhere within 10 s", "[workers]") {
  const std::string fault = GENERATE("frozen", "cut-off");
  Lan lan;
  const Host& victim = lan.add_worker("victim");
  HeldTasks job(lan, 1);
  const Run first = job.await_run_on(victim);
  const Host& other = lan.add_worker("other");

  const Stopwatch stopwatch;
  fault == "frozen" ? victim.freeze() : lan.cut_off({&victim});
  const Run second = job.await_run_on(other);
  REQUIRE(stopwatch.report("a " + fault + " worker's task started elsewhere") < 10);

  // A late result still counts if it is the first.
  fault == "frozen" ? victim.thaw() : lan.reconnect(victim);
  job.finish(first);
  REQUIRE(job.client().wait(30s).out == first.output);
  REQUIRE(eventually([&] { return !is_alive(second.process); }));
}

TEST_CASE("R6: a task that a living worker never reports runs elsewhere", "[workers]") {
  Lan lan;
  const Host& silent = lan.add_worker("silent");
  const Host& sound = lan.add_worker("sound");
  HeldTasks job(lan, 2);
  const Run stuck = job.await_run_on(silent);
  job.finish(job.await_run_on(sound));

  const Stopwatch stopwatch;
  const Run copy = job.await_run_on(sound);
  REQUIRE(stopwatch.report("an unreported task started elsewhere") < 10);
  REQUIRE(copy.task == stuck.task);
  job.finish(copy);
  REQUIRE(job.client().wait(30s).out == job.first_outputs());
}

TEST_CASE("a worker that comes back reports what it still runs", "[workers]") {
  Lan lan;
  const Host& worker = lan.add_worker("worker");
  HeldTasks job(lan, 1);
  const Run run = job.await_run_on(worker);
  lan.cut_off({&worker});
  REQUIRE(goes_offline(lan, worker));
  lan.reconnect(worker);
  REQUIRE(eventually([&] { return worker.count_in_log("attached to") == 2; }));

  lan.add_worker("idle");
  std::this_thread::sleep_for(1s);  // time for a needless run to start
  REQUIRE(job.finish_all().out == run.output);
  REQUIRE(job.runs_seen() == 1);
}

TEST_CASE("a killed worker delivers the results it held, and runs nothing again", "[workers]") {
  Lan lan;
  Host& worker = lan.add_worker("worker", 2);
  HeldTasks job(lan, 2);
  const std::vector<Run> runs = job.await_runs(2);
  lan.cut_off({&worker});
  job.finish_running();
  REQUIRE(eventually([&] { return has_saved(worker, runs[0]) && has_saved(worker, runs[1]); }));
  REQUIRE(goes_offline(lan, worker));  // or the kernel would still deliver what was sent

  worker.kill();
  lan.reconnect(worker);
  worker.start();
  REQUIRE(job.finish_all().out == runs[0].output + runs[1].output);
  REQUIRE(job.runs_seen() == 2);
}

TEST_CASE("R4: a cancellation and a result from an outage take effect after it", "[workers]") {
  Lan lan;
  const Host& worker = lan.add_worker("worker", 2);
  HeldTasks cancelled(lan, 1);
  const Run unwanted = cancelled.await_run_on(worker);
  HeldTasks finished(lan, 1);
  const Run wanted = finished.await_run_on(worker);
  lan.cut_off({&worker});
  REQUIRE(goes_offline(lan, worker));

  lan.user().output_of({"cancel", "1"});
  finished.finish(wanted);
  REQUIRE(cancelled.client().wait(30s).status == 1);
  REQUIRE(is_alive(unwanted.process));

  lan.reconnect(worker);
  REQUIRE(finished.client().wait(30s).out == wanted.output);
  REQUIRE(eventually([&] { return !is_alive(unwanted.process); }));
}

TEST_CASE("R9: a task that is interrupted five times uses no retry", "[workers]") {
  const bool politely = GENERATE(true, false);
  Lan lan;
  Host& worker = lan.add_worker("worker");
  HeldTasks job(lan, 1, {"--retries", "0"});
  for (int interruption = 0; interruption < 5; ++interruption) {
    job.await_run_on(worker);
    politely ? worker.stop() : worker.kill();
    worker.start();
  }
  const Finished finished = job.finish_all();
  REQUIRE(finished.status == 0);
  REQUIRE(finished.out == job.first_outputs());
  REQUIRE(job.runs_seen() == 6);
}

}  // namespace p2hp::test
