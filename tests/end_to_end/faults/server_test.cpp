#include <catch2/catch.hpp>

#include <algorithm>
#include <csignal>
#include <thread>

#include "tests/end_to_end/faults/dice.hpp"
#include "tests/end_to_end/faults/held_tasks.hpp"
#include "tests/end_to_end/faults/process_table.hpp"
#include "tests/end_to_end/faults/squares.hpp"
#include "tests/end_to_end/faults/stopwatch.hpp"

namespace p2hp::test {
namespace {

/// Kills it, and once more while it may be recovering.
void crash_and_restart(Host& server, Dice& dice) {
  server.kill();
  server.launch();
  std::this_thread::sleep_for(dice.between(0ms, 60ms));
  server.kill();
  server.start();
}

/// One file that resumes, and several that do not.
void write_folder(const fs::path& folder, unsigned seed) {
  std::string large;
  for (const std::string block = random_bytes(100'000, seed); large.size() < 8'000'000;) {
    large += block;
  }
  write_file(folder / "large", large);
  for (unsigned i = 0; i < 20; ++i) {
    write_file(folder / std::to_string(i), random_bytes(1000 * i, seed + i));
  }
}

bool is_stored_intact(const Lan& lan, const std::string& name) {
  lan.user().output_of({"data", "get", name, name + ".copy"});
  return run({{"diff", "-r", name, name + ".copy"}, {}, lan.folder()}).status == 0;
}

}  // namespace

TEST_CASE("a server that is killed again and again during a job loses and repeats nothing",
          "[server]") {
  constexpr int count = 160;
  Dice dice;
  Lan lan;
  lan.add_worker("first", 2);
  lan.add_worker("second", 2);
  HeldTasks job(lan, count);
  for (int crash = 0; crash < 10; ++crash) {
    job.await_runs(1);
    for (int left = dice.between(1, 8); left > 0; left -= job.finish_running()) job.await_runs(1);
    const int acknowledged = lan.successes().at(0);
    job.finish_running();
    std::this_thread::sleep_for(dice.between(0ms, 5ms));  // about as long as a commit takes
    crash_and_restart(lan.server(), dice);
    REQUIRE(lan.successes().at(0) >= acknowledged);
  }
  const Finished finished = job.finish_all();
  REQUIRE(finished.status == 0);
  REQUIRE(finished.out == job.first_outputs());
  REQUIRE(job.runs_seen() == count);
}

TEST_CASE("a server that is killed again and again during `data put` keeps all that it took",
          "[server]") {
  Dice dice;
  Lan lan;
  Words names;
  auto longest_wait = 100ms;
  int interrupted = 0;
  int acknowledged = 0;
  while (interrupted < 10 || acknowledged < 3) {
    REQUIRE(names.size() < 60);
    const std::string name = names.emplace_back("folder" + std::to_string(names.size()));
    write_folder(lan.folder() / name, 100 * names.size());
    const auto put = lan.user().start_p2hp({"data", "put", name, name});
    std::this_thread::sleep_for(dice.between(0ms, longest_wait));
    const bool under_way = is_alive(put->id());
    crash_and_restart(lan.server(), dice);
    // The wait settles where most kills fall inside a put, however fast this PC is.
    longest_wait = under_way ? longest_wait * 5 / 4 + 1ms : longest_wait * 2 / 3;
    ++(under_way ? interrupted : acknowledged);

    const Finished finished = put->wait(60s);
    if (finished.status == 0) continue;
    // Only a client that has never reached its pool may give up.
    REQUIRE_THAT(finished.err, Catch::Contains("is the pool running?"));
    lan.user().output_of({"data", "put", name, name});
  }
  crash_and_restart(lan.server(), dice);
  for (const std::string& name : names) REQUIRE(is_stored_intact(lan, name));
}

TEST_CASE("R2: workers compute through a long outage of the server, and then deliver",
          "[monitors]") {
  Lan lan;
  lan.add_worker("first", 2);
  lan.add_worker("second", 2);
  HeldTasks job(lan, 8);
  const std::vector<Run> runs = job.await_runs(4);

  lan.server().kill();
  std::this_thread::sleep_for(20s);  // longer than any time-out
  job.finish(runs[0]);
  job.finish(runs[2]);
  lan.server().start();
  const Stopwatch stopwatch;
  REQUIRE(eventually([&] { return lan.successes() == std::vector{2}; }));
  stopwatch.report("results from an outage were delivered");

  const Finished finished = job.finish_all();
  REQUIRE(finished.status == 0);
  REQUIRE(finished.out == job.first_outputs());
  REQUIRE(job.runs_seen() == 8);
}

TEST_CASE("a killed main task reattaches and reads on", "[server]") {
  constexpr int count = 2000;
  Lan lan;
  const Host& worker = lan.add_worker("worker");
  Process first(lan.user().command({P2HP_WORKLOAD, "start", std::to_string(count), "1000"}));
  REQUIRE(eventually([&] { return std::ranges::count(first.out(), '\n') > 200; }));
  worker.freeze();
  first.signal(SIGKILL);
  const std::string printed = first.wait().out;
  const std::string job = printed.substr(0, printed.find('\n'));
  const std::string read = printed.substr(job.size() + 1, printed.rfind('\n') - job.size());
  const auto position = std::ranges::count(read, '\n');
  REQUIRE(position < count);

  lan.server().kill();
  lan.server().start();
  worker.thaw();
  Process second(lan.user().command({P2HP_WORKLOAD, "attach", job, std::to_string(position)}));
  REQUIRE(flaw_in_squares(read + second.wait(60s).out, count) == "");
}

TEST_CASE("workers and clients follow a server whose name gets another address", "[server]") {
  Lan lan({"--advertise", Lan::server_name});
  const Host& worker = lan.add_worker("worker");
  HeldTasks job(lan, 2);
  job.await_run_on(worker);

  lan.cut_off({&lan.server()});
  lan.server().kill();
  lan.move_server("10.77.0.200");
  lan.reconnect(lan.server());
  lan.server().start();
  const Finished finished = job.finish_all();
  REQUIRE(finished.status == 0);
  REQUIRE(finished.out == job.first_outputs());
  REQUIRE(worker.count_in_log("attached to") == 2);
}

}  // namespace p2hp::test
