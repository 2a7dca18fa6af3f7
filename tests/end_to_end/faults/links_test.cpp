#include <catch2/catch.hpp>

#include <csignal>
#include <ctime>
#include <thread>

#include "tests/end_to_end/faults/held_tasks.hpp"
#include "tests/end_to_end/faults/process_table.hpp"
#include "tests/end_to_end/faults/relay.hpp"
#include "tests/end_to_end/faults/stopwatch.hpp"

namespace p2hp::test {
namespace {

using Damage = Relay::Damage;

constexpr std::size_t file_size = 16'000'000;
/// A transfer that is damaged at its half or later, and starts again, moves more than this.
constexpr std::size_t most_bytes_if_resumed = file_size * 5 / 4;

struct RelayedPool {
  Relay relay;
  Lan lan{{"--advertise", Relay::address()}};

  void write_large_file() const { write_file(lan.folder() / "large", random_bytes(file_size, 1)); }

  bool are_equal(const std::string& first, const std::string& second) const {
    return read_file(lan.folder() / first) == read_file(lan.folder() / second);
  }
};

/// Also proves that the pool still works, by finishing the job.
void require_undisturbed(Lan& lan, HeldTasks& job, std::size_t tasks) {
  std::this_thread::sleep_for(3s);  // a heartbeat and more
  const Finished finished = job.finish_all();
  REQUIRE(finished.out == job.first_outputs());
  REQUIRE(finished.err == "");
  REQUIRE(job.runs_seen() == tasks);
  for (const Host& host : lan.hosts()) {
    REQUIRE_FALSE(host.has_logged("lost the"));
    REQUIRE_FALSE(host.has_logged("fences"));
  }
}

}  // namespace

TEST_CASE_METHOD(RelayedPool,
                 "R3: a worker that reconnects beside its old connection is one worker",
                 "[links]") {
  const Host& worker = lan.add_worker("worker", 3);
  HeldTasks job(lan, 2);
  const std::vector<Run> runs = job.await_runs(2);

  relay.drop_clients();
  REQUIRE(eventually([&] { return worker.count_in_log("attached to") == 2; }, 4s));
  REQUIRE(lan.domains() == std::map<std::string, std::string>{{"worker", "server"}});
  std::this_thread::sleep_for(8s);  // until the old connection would have timed out
  REQUIRE(job.finish_all().out == runs[0].output + runs[1].output);
  REQUIRE(job.runs_seen() == 2);
  REQUIRE(worker.count_in_log("attached to") == 2);
}

TEST_CASE_METHOD(RelayedPool, "R7: stalled transfers time out and resume, while others go on",
                 "[links]") {
  write_large_file();
  write_file(lan.folder() / "stored", random_bytes(file_size, 2));
  write_file(lan.folder() / "small", random_bytes(100'000, 3));
  lan.user().output_of({"data", "put", "stored", "stored"});
  const std::size_t bytes_before = relay.bytes_transferred();

  const Stopwatch stopwatch;
  const auto start_and_stall = [&](const Words& arguments) {
    relay.damage_transfer(Damage::stall, file_size * 3 / 4);
    auto transfer = lan.user().start_p2hp(arguments);
    REQUIRE(eventually([&] { return relay.has_done_damage(); }));
    return transfer;
  };
  const auto upload = start_and_stall({"data", "put", "large", "large"});
  const auto download = start_and_stall({"data", "get", "stored", "stored.copy"});
  lan.user().output_of({"data", "put", "small", "small"});
  lan.user().output_of({"data", "get", "small", "small.copy"});
  REQUIRE(are_equal("small", "small.copy"));
  REQUIRE((is_alive(upload->id()) && is_alive(download->id())));

  REQUIRE(upload->wait(60s).status == 0);
  REQUIRE(download->wait(60s).status == 0);
  stopwatch.report("stalled transfers were complete");
  REQUIRE(relay.bytes_transferred() - bytes_before < 2 * most_bytes_if_resumed);
  lan.user().output_of({"data", "get", "large", "large.copy"});
  REQUIRE(are_equal("large", "large.copy"));
  REQUIRE(are_equal("stored", "stored.copy"));
}

TEST_CASE_METHOD(RelayedPool, "R7: an upload that is cut, even at its last byte, resumes",
                 "[links]") {
  const Damage damage = GENERATE(Damage::cut, Damage::cut_last_byte, Damage::cut_last_answer);
  CAPTURE(damage);
  write_large_file();
  relay.damage_transfer(damage, damage == Damage::cut ? file_size / 2 : file_size);
  lan.user().output_of({"data", "put", "large", "large"});
  REQUIRE(relay.has_done_damage());
  REQUIRE(relay.bytes_transferred() < most_bytes_if_resumed);
  lan.user().output_of({"data", "get", "large", "large.copy"});
  REQUIRE(are_equal("large", "large.copy"));
}

TEST_CASE_METHOD(RelayedPool, "R7: an upload resumes whichever end hears of its loss first",
                 "[links]") {
  const bool server_dies = GENERATE(true, false);
  CAPTURE(server_dies);
  write_large_file();
  relay.damage_transfer(Damage::stall, file_size * 3 / 4);
  const auto upload = lan.user().start_p2hp({"data", "put", "large", "large"});
  REQUIRE(eventually([&] { return relay.has_done_damage(); }));
  std::this_thread::sleep_for(1s);  // the client's first call is answered meanwhile
  if (server_dies) lan.server().kill();
  relay.drop_clients();
  std::this_thread::sleep_for(3s);  // longer than a command waits for a pool that never answered
  if (server_dies) lan.server().start();
  REQUIRE(upload->wait(60s).status == 0);
  REQUIRE(relay.bytes_transferred() < most_bytes_if_resumed);
  lan.user().output_of({"data", "get", "large", "large.copy"});
  REQUIRE(are_equal("large", "large.copy"));
}

TEST_CASE_METHOD(RelayedPool, "R7: a task's input and output get through cut transfers",
                 "[links]") {
  const bool cuts_input = GENERATE(true, false);
  lan.add_worker("worker");
  write_large_file();
  lan.user().output_of({"data", "put", "large", "large"});  // so the job need not upload it
  cuts_input ? relay.damage_transfer(Damage::cut, file_size / 2)
             : relay.damage_transfer(Damage::cut_last_byte, file_size);
  const Words task = cuts_input ? Words{"--input", "large", "--", "cat", "large"}
                                : Words{"--", "head", "-c", std::to_string(file_size), "/dev/zero"};
  const Finished finished = lan.user().p2hp(Words{"run", "--retries", "0"} + task);
  REQUIRE(relay.has_done_damage());
  REQUIRE(finished.status == 0);
  const bool intact = finished.out == (cuts_input ? read_file(lan.folder() / "large")
                                                  : std::string(file_size, '\0'));
  REQUIRE(intact);
}

TEST_CASE("R8: a laptop with a whole pool on it sleeps and wakes without a time-out", "[links]") {
  Lan lan({"--without", "monitor,dispatcher"});
  lan.add("monitor", "monitor");
  lan.add("dispatcher", "dispatcher");
  lan.add_worker("first");
  lan.add_worker("second", 2);
  HeldTasks job(lan, 2);
  job.await_runs(2);

  job.client().signal(SIGSTOP);
  for (const Host& host : lan.hosts()) host.freeze();
  std::this_thread::sleep_for(15s);  // longer than it takes to fence a silent dispatcher
  for (const Host& host : lan.hosts()) host.thaw();
  job.client().signal(SIGCONT);
  require_undisturbed(lan, job, 2);
}

#ifndef P2HP_SANITIZED  // the sanitizers must be the first to intercept calls, as must libfaketime
TEST_CASE("R8: wall clocks that jump by hours cause no time-out and refuse nobody", "[links]") {
  const std::string jump = GENERATE("+9h", "-9h");
  const TemporaryFolder folder;
  write_file(folder / "offset", "+0");
  Lan lan({}, {"env", "LD_PRELOAD=/usr/$LIB/faketime/libfaketimeMT.so.1",
               "FAKETIME_TIMESTAMP_FILE=" + (folder / "offset").string(), "FAKETIME_NO_CACHE=1",
               "FAKETIME_DONT_FAKE_MONOTONIC=1"});
  lan.add_worker("worker", 2);
  HeldTasks job(lan, 1);
  job.await_runs(1);

  write_file_durably(folder / "offset", jump);
  const auto time_there = std::stol(run(lan.user().command({"date", "+%s"})).out);
  REQUIRE(std::abs(time_there - std::time(nullptr)) > 8 * 3600);
  require_undisturbed(lan, job, 1);
  REQUIRE(lan.user().output_of({"run", "--", "echo", "new"}) == "new");
}
#endif

TEST_CASE_METHOD(RelayedPool, "R10: another protocol version is named as such", "[links]") {
  const Host& worker = lan.add_worker("worker");
  relay.pretend_newer_clients();
  relay.drop_clients();
  const Finished finished = lan.user().p2hp({"jobs"});
  REQUIRE(finished.status != 0);
  REQUIRE_THAT(finished.err,
               Catch::Contains("different versions") && !Catch::Contains("is the pool running"));
  REQUIRE(eventually([&] { return worker.has_logged("different versions"); }));
}

TEST_CASE("R10: a refused certificate is named as such", "[links]") {
  Lan lan;
  const Host& worker = lan.add_worker("worker");
  std::string cause;
  SECTION("its member is revoked") {
    for (const char* name : {"worker", "user"}) {
      lan.server().installation().output_of({"revoke", name});
    }
    cause = "revoked";
  }
  SECTION("another pool has taken the server's place") {
    lan.server().stop();
    fs::remove_all(lan.server().installation().home());
    lan.server().start({"up", "--slots", "0"});
    cause = "certificate";
  }
  const Finished finished = lan.user().p2hp({"jobs"});
  REQUIRE(finished.status != 0);
  REQUIRE_THAT(finished.err, Catch::Contains(cause) && !Catch::Contains("is the pool running"));
  REQUIRE(eventually([&] { return worker.has_logged(cause); }));
}

}  // namespace p2hp::test
