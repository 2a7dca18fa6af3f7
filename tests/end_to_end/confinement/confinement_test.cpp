#include <catch2/catch.hpp>
#include <csignal>

#include "../../unit/sandbox/sleep_processes.hpp"
#include "tests/end_to_end/software/isolated_worker.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

/// A pool with one worker.
struct Confined {
  explicit Confined(const std::string& isolation) : worker(pool, isolation) { worker.join(); }

  Finished shell(const std::string& script, const Words& flags = {}) {
    return pool.server().p2hp(Words{"run", "--retries", "0"} + flags +
                              Words{"--", "sh", "-c", script});
  }

  Pool pool;
  IsolatedWorker worker;
};

bool holds_entry(const fs::path& folder, const std::string& name) {
  return !run({{"find", folder, "-name", name}}).out.empty();
}

}  // namespace

TEST_CASE("a task reads its input, but no key and no file of the host's") {
  const std::string isolation = GENERATE(from_range(isolations()));
  CAPTURE(isolation);
  Confined pc(isolation);
  write_file(pc.pool.folder() / "input", "given\n");
  write_file(pc.pool.folder() / "diary", "private\n");
  std::string script =
      "cat input; echo changed >> input; cat input; cat " + (pc.pool.folder() / "diary").string();
  int files = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(pc.worker.home())) {
    if (!entry.is_regular_file()) continue;
    script += " " + entry.path().string();
    ++files;
  }
  REQUIRE(files > 0);
  CHECK(pc.shell(script + "; true", {"--input", "input"}).out == "given\ngiven\n");
}

TEST_CASE("V1: no process survives its task, or a worker that is killed") {
  const std::string isolation = GENERATE(from_range(isolations()));
  CAPTURE(isolation);
  Confined pc(isolation);
  const SleepProcesses sleepers;
  CHECK(pc.shell(sleepers.escape() + "echo done").out == "done\n");
  CHECK(sleepers.count() == 0);
  pc.pool.server().output_of(
      {"run", "--detach", "--", "sh", "-c", sleepers.escape() + sleepers.command()});
  REQUIRE(eventually([&] { return sleepers.count() == 4; }));
  pc.worker.node().signal(SIGKILL);
  CHECK(eventually([&] { return sleepers.count() == 0; }));
}

TEST_CASE("V2: closed and deeply nested files go with their task") {
  const std::string isolation = GENERATE(from_range(isolations()));
  CAPTURE(isolation);
  Confined pc(isolation);
  const Finished tasks = pc.shell(
      "set -e; ls -A; mkdir -p litter/$(yes d | head -400 | tr '\\n' /); chmod 0 litter; echo ran",
      {"--array", "1-3"});
  CHECK(tasks.out == "ran\nran\nran\n");
  CHECK(eventually([&] { return !holds_entry(pc.worker.home(), "litter"); }));
}

TEST_CASE("V3: a task without limits meets the owner's, and the next one runs") {
  const std::string isolation = GENERATE(from_range(isolations()));
  CAPTURE(isolation);
  Confined pc(isolation);
  pc.worker.output_of({"prefs", "disk", "100M"});
  pc.worker.output_of({"prefs", "memory", "100M"});
  const Finished writer =
      pc.shell("for i in $(seq 300); do head -c 1M /dev/zero; sleep 0.01; done > f");
  CHECK_THAT(writer.err, Contains("disk") && Contains("owner"));
  const Finished eater = pc.shell("(head -c 200M /dev/zero; sleep 20) | tail -n 1 | wc -c");
  CHECK_THAT(eater.err, Contains("memory"));
  CHECK(pc.shell("echo next").out == "next\n");
}

TEST_CASE("a task has the network only if its owner allows it and its job asks") {
  const std::string isolation = GENERATE(from_range(isolations()));
  CAPTURE(isolation);
  Confined pc(isolation);
  const Process listener({{"/usr/bin/python3", "-c", R"(
import socket, time
server = socket.create_server(('127.0.0.1', 0))
print(server.getsockname()[1], end='', flush=True)
time.sleep(600))"}});
  REQUIRE(eventually([&] { return !listener.out().empty(); }));
  const std::string connect =
      "bash -c ': < /dev/tcp/localhost/" + listener.out() + "' && echo reached || echo refused";
  pc.worker.output_of({"prefs", "network", "yes"});
  CHECK(pc.shell(connect, {"--network"}).out == "reached\n");
  CHECK(pc.shell(connect).out == "refused\n");
}

TEST_CASE("V7: a volunteer's tasks have idle priority, and end with their worker") {
  Pool pool;
  // It must not see the terminals of the PC that the test runs on.
  const fs::path root = pool.folder() / "root";
  fs::create_directories(root / "dev/pts");
  Installation volunteer(pool.folder() / "volunteer", pool.folder(),
                         {"env", "P2HP_PROBE_ROOT=" + root.string()});
  for (const Words& preference : {Words{"idle", "1s"}, {"cpu", "100"}, {"battery", "yes"}}) {
    volunteer.output_of(Words{"prefs"} + preference);
  }
  volunteer.start_node({"join", pool.server().output_of({"invite"}), "--slots", "1"});
  CHECK(pool.server().output_of({"run", "--", "sh", "-c", "nice; ionice"}) == "19\nidle");

  const SleepProcesses sleepers;
  pool.server().output_of({"run", "--detach", "--", "sh", "-c", sleepers.command()});
  REQUIRE(eventually([&] { return sleepers.count() == 1; }, std::chrono::seconds(200)));
  volunteer.node().signal(SIGKILL);
  CHECK(eventually([&] { return sleepers.count() == 0; }, std::chrono::seconds(200)));
}

TEST_CASE("a worker that cannot shut tasks in takes no work, and says why") {
  Pool pool;
  IsolatedWorker worker(pool, "none");
  worker.join();
  CHECK_THAT(worker.node().err(), Contains("takes no work") && Contains("offers no Landlock"));
  CHECK_THAT(pool.server().output_of({"workers", "--json"}), Contains("\"slots\": 0"));
}

}  // namespace p2hp::test
