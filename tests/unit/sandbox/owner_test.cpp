// What keeps a task from troubling the PC's owner: freezing, idle priority, and the owner's limits.
#include <unistd.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <thread>

#include "fdtp/values/time.hpp"
#include "sleep_processes.hpp"
#include "slot.hpp"
#include "tests/fixtures/process.hpp"
#include "worker/os/linux/process_table.hpp"
#include "worker/os/resources.hpp"

namespace p2hp::test {
namespace {

using enum worker::TaskExit::Cause;
using limits::mebibyte;

/// Prints all the time, and keeps starting processes and sessions that do.
const std::string restless =
    "(setsid sh -c 'while :; do echo; sleep 0.01; done' &);"
    "while :; do (/bin/echo &); sleep 0.01; done";

std::uint64_t printed_size(Slot& slot) {
  return slot.sandbox().peek(worker::TaskStream::output, 0, 1).size;
}

bool is_silent(Slot& slot) {
  const std::uint64_t before = printed_size(slot);
  std::this_thread::sleep_for(200ms);
  return printed_size(slot) == before;
}

/// The test's descendants that have this name, parents first.
std::vector<pid_t> processes_named(const std::string& name) {
  std::vector<pid_t> found = worker::descendants();
  std::erase_if(found, [&](pid_t process) {
    return worker::read_table(worker::folder_of(process) + "comm") != name + "\n";
  });
  return found;
}

std::size_t count_stopped(const std::string& name) {
  return std::ranges::count_if(processes_named(name), [](pid_t process) {
    return worker::read_table(worker::folder_of(process) + "stat").find(") T ") !=
           std::string::npos;
  });
}

std::vector<std::string> python(const std::string& script) {
  return {"/usr/bin/python3", "-S", "-c",
          "import ctypes, os, time\nc = ctypes.CDLL(None)\n" + script};
}

}  // namespace

TEST_CASE("V7: a frozen task stands still with all its processes, and goes on when thawed",
          "[user]") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.start(restless);
  REQUIRE(eventually([&] { return printed_size(slot) > 0; }));
  std::jthread([&] { slot.sandbox().freeze(); }).join();
  REQUIRE(eventually([&] { return count_stopped("sh") >= 2 && is_silent(slot); }));
  const std::uint64_t size = printed_size(slot);
  CHECK_FALSE(slot.sandbox().wait_for(700ms));
  CHECK(printed_size(slot) == size);
  slot.sandbox().thaw();
  CHECK(eventually([&] { return printed_size(slot) > size && count_stopped("sh") == 0; }));
}

TEST_CASE("a task that starts in a frozen sandbox is frozen, and its time stands still") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.terms().limits.time = 400ms;
  slot.sandbox().freeze();
  slot.start("sleep 600");
  CHECK_FALSE(slot.sandbox().wait_for(600ms));
  const Instant thawed = Clock::now();
  slot.sandbox().thaw();
  const Duration frozen_time = slot.sandbox().frozen_time();
  CHECK(frozen_time >= 600ms);
  CHECK(slot.sandbox().wait().cause == out_of_time);
  CHECK(Clock::now() - thawed > 50ms);
  CHECK(slot.sandbox().frozen_time() == frozen_time);
}

TEST_CASE("a task that thaws itself by timers is ended", "[user]") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.sandbox().start(python(R"(
import signal
timer = ctypes.c_void_p()
for milliseconds in range(17, 15000, 37):
    c.timer_create(1, (ctypes.c_int * 16)(0, 0, signal.SIGCONT), ctypes.byref(timer))
    when = (ctypes.c_long * 4)(0, 0, *divmod(milliseconds * 10**6, 10**9))
    c.timer_settime(timer, 0, when, None)
print('set', flush=True)
time.sleep(600))"));
  REQUIRE(slot.has_printed("set\n"));
  slot.sandbox().freeze();
  CHECK(slot.sandbox().wait_for(15s).value().failure == "kept waking itself while it was frozen");
  slot.sandbox().thaw();
  CHECK(slot.printed_by("echo next") == "next\n");
}

TEST_CASE("a frozen task gives its checkpoint, stays frozen, and can be ended") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const SleepProcesses sleepers;
  slot.terms().checkpoints = {"state"};
  slot.start("echo 1 > state; " + sleepers.escape() + sleepers.command());
  REQUIRE(eventually([&] { return sleepers.count() == 4; }));
  slot.sandbox().freeze();
  REQUIRE(eventually([&] { return count_stopped("sleep") == 4; }));
  CHECK(slot.sandbox().take_snapshot(slot.home() / "copies").files.size() == 1);
  CHECK(count_stopped("sleep") == 4);
  slot.sandbox().end_task();
  CHECK(slot.sandbox().wait().cause == ended);
  CHECK(sleepers.count() == 0);
}

TEST_CASE(
    "a checkpoint that stays open is taken once it is quiet, which freezing does not make it") {
  Slot slot(schemes().front());
  const auto snapshot = [&] { return slot.sandbox().take_snapshot(slot.home() / "copies"); };
  slot.terms().checkpoints = {"state"};
  slot.start("exec 5> state; echo 1 >&5; echo ready; exec sleep 600");
  REQUIRE(slot.has_printed("ready\n"));
  slot.sandbox().freeze();
  CHECK_FALSE(slot.sandbox().wait_for(2200ms));
  CHECK(snapshot().state == worker::Snapshot::State::busy);
  slot.sandbox().thaw();
  CHECK(eventually([&] { return snapshot().files.size() == 1; }));
}

TEST_CASE("V1: no process survives a launcher that is killed, frozen or not", "[user]") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const bool frozen = GENERATE(false, true);
  const bool outer = GENERATE(false, true);
  CAPTURE(frozen, outer);
  const SleepProcesses sleepers;
  slot.start(sleepers.escape() + sleepers.command());
  REQUIRE(eventually([&] { return sleepers.count() == 4; }));
  if (frozen) {
    slot.sandbox().freeze();
    REQUIRE(eventually([&] { return count_stopped("sleep") == 4; }));
  }
  const std::vector<pid_t> launchers = processes_named(
      outer && scheme.isolation == worker::Isolation::landlock ? "task-keeper" : "p2hp-launcher");
  REQUIRE_FALSE(launchers.empty());
  ::kill(outer ? launchers.front() : launchers.back(), SIGKILL);
  CHECK_THROWS_WITH(slot.sandbox().wait(), Catch::Contains("launcher was killed"));
  CHECK(eventually([&] { return sleepers.count() == 0; }));
}

TEST_CASE("V7: a task has idle priority and is first to be killed for memory, for good", "[user]") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const std::string priorities = "nice; ionice; chrt -p $$ | grep -o 'SCHED_.*'";
  CHECK(slot.printed_by(priorities).find("SCHED_OTHER") != std::string::npos);
  slot.close();
  slot.options().idle_priority = true;
  slot.start(
      "{ renice -n 0 -p $$; chrt --other -p 0 $$; ionice -c 2 -p $$; echo 0 > /proc/$$/autogroup;"
      "echo 0 > /proc/$$/oom_score_adj; } > /dev/null; " +
      priorities + "; setsid sleep 600 & exec sleep 600");
  REQUIRE(eventually([&] { return processes_named("sleep").size() == 2; }, 200s));
  CHECK(slot.has_printed("19\nidle\nSCHED_IDLE\n"));
  for (const pid_t process : processes_named("sleep")) {
    const std::string folder = worker::folder_of(process);
    CHECK(read_file(folder + "oom_score_adj") == "1000\n");
    if (!fs::exists(folder + "autogroup")) continue;
    CHECK(eventually([&] { return read_file(folder + "autogroup").ends_with(" 19\n"); }, 200s));
  }
  slot.close();
  CHECK(processes_named("sleep").empty());
}

TEST_CASE("the idle tasks of all slots have one session's share, and not the worker's") {
  Slot first(schemes().front());
  Slot second(schemes().back());
  for (Slot* slot : {&first, &second}) {
    slot->options().idle_priority = true;
    slot->start("exec sleep 600");
  }
  REQUIRE(eventually([&] { return processes_named("sleep").size() == 2; }, 200s));
  const std::vector<pid_t> tasks = processes_named("sleep");
  CHECK(::getsid(tasks[0]) == ::getsid(tasks[1]));
  CHECK(::getsid(tasks[0]) != ::getsid(0));
}

TEST_CASE("the worker sees what a task uses, and can lower its limits while it runs") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const bool of_memory = GENERATE(false, true);
  worker::Sandbox& sandbox = slot.sandbox();
  sandbox.start(
      python("kept = b'x' * (20 << 20); open('f', 'wb').write(bytes(2 << 20))\n"
             "os.write(1, bytes(1 << 20)); time.sleep(600)"));
  REQUIRE(eventually([&] {
    return sandbox.usage().memory_bytes > 20 * mebibyte &&
           sandbox.usage().disk_bytes >= 3 * mebibyte;
  }));
  sandbox.allow(of_memory ? worker::Space{.memory_bytes = 16 * mebibyte}
                          : worker::Space{.disk_bytes = 2 * mebibyte});
  const worker::TaskExit exit = sandbox.wait();
  CHECK(exit.cause == (of_memory ? out_of_memory : out_of_disk));
  CHECK_THAT(exit.failure, Catch::EndsWith(" MiB that the PC's owner allows it"));
  CHECK_FALSE(exit.exit_status);
  CHECK(sandbox.usage().memory_bytes == 0);
  CHECK(slot.shell("exit 3").exit_status == 3);
}

TEST_CASE("V3: a task that writes without end is ended, wherever it hides that", "[user]") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.sandbox().allow({.disk_bytes = 4 * mebibyte});
  const std::string write = "for i in $(seq 500); do head -c 256K /dev/zero; sleep 0.01; done";
  for (const char* hiding :
       {"", "exec > f;", "exec > f; rm f;", "exec > folder/f;", "mkdir d; exec > d/f; chmod 0 d .;",
        "p=$(yes d | head -300 | tr '\\n' /); mkdir -p $p; exec > $p/f;"}) {
    CAPTURE(hiding);
    CHECK(slot.shell(hiding + write).cause == out_of_disk);
  }
  CHECK(slot.printed_by("fallocate -l 8M f 2> /dev/null || echo refused") == "refused\n");
}

TEST_CASE("no kind of memory escapes the limit, or weighs on the next task", "[user]") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.sandbox().allow({.memory_bytes = 24 * mebibyte});
  std::vector<std::string> hoards = {
      "kept = [b'x' * (1 << 20) for _ in range(48)]",
      "os.write(f := os.memfd_create('m'), b'x'); [os.write(f, bytes(1 << 20)) for _ in range(48)]",
      "import mmap; m = mmap.mmap(-1, 48 << 20); [m.write(bytes(1 << 20)) for _ in range(48)]",
      "[os.write(os.pipe()[1], bytes(4096)) for _ in range(450)]",
      ("import _thread\n"
       "def hoard(): time.sleep(0.1); kept = b'x' * (48 << 20); time.sleep(20); os._exit(0)\n"
       "_thread.start_new_thread(hoard, ()); c.pthread_exit(None)")};
  if (scheme.isolation == worker::Isolation::namespaces) {
    hoards.emplace_back("for i in range(48): open(f'/dev/shm/{i}', 'wb').write(bytes(1 << 20))");
    hoards.emplace_back(
        "c.shmat.restype = ctypes.c_void_p\n"
        "for _ in range(48): at = c.shmat(c.shmget(0, 1 << 20, 0o600), None, 0);"
        " ctypes.memset(at, 1, 1 << 20); c.shmdt(ctypes.c_void_p(at))");
  }
  for (const std::string& hoard : hoards) {
    CAPTURE(hoard);
    CHECK(slot.run(python(hoard + "\ntime.sleep(20)")).cause == out_of_memory);
  }
  CHECK(slot.run(python("import mmap; m = mmap.mmap(-1, 64 << 30, mmap.MAP_PRIVATE, 0)\n"
                        "time.sleep(0.1)"))
            .failure.empty());
}

TEST_CASE("too many processes or threads end a task, and the kernel refuses far more", "[user]") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.options().process_limit = 20;
  const std::string too_many = "had more than 20 processes and threads at once";
  // It doubles six times and no more, so that a fault here does the machine no harm.
  CHECK(slot.shell("for i in 1 2 3 4 5 6; do bomb=\"($bomb sleep 20) & $bomb\"; done;"
                   "eval \"$bomb sleep 20\"")
            .failure == too_many);
  CHECK(slot.run(python("import _thread\n"
                        "for _ in range(30): _thread.start_new_thread(time.sleep, (20,))\n"
                        "time.sleep(20)"))
            .failure == too_many);
  const std::string stop = slot.printed_by_python(
      "import resource; print(resource.getrlimit(resource.RLIMIT_NPROC)[1])");
  CHECK(std::stol(stop) >= 40);
  CHECK(std::stol(stop) < (scheme.isolation == worker::Isolation::namespaces ? 41 : 20'000));
}

TEST_CASE("in namespaces, the kernel bounds processes while the launcher does not look", "[user]") {
  if (schemes().front().isolation != worker::Isolation::namespaces) return;
  Slot slot(schemes().front());
  slot.options().process_limit = 20;
  slot.start(
      "echo; until [ -e go ]; do :; done;"
      "for i in $(seq 100); do sleep 600 & done; exec sleep 600");
  REQUIRE(slot.has_printed("\n"));
  const pid_t launcher = processes_named("p2hp-launcher").back();
  const std::string shell = worker::folder_of(processes_named("sh").at(0));
  ::kill(launcher, SIGSTOP);
  write_file(slot.options().scratch / "task/go", "");
  CHECK(eventually([&] { return read_file(shell + "stat").find(") Z ") != std::string::npos; }));
  CHECK(worker::descendants().size() < 45);
  ::kill(launcher, SIGCONT);
  CHECK(slot.sandbox().wait().failure == "had more than 20 processes and threads at once");
}

TEST_CASE("the worker's own CPU time includes that of running and ended tasks") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const auto before = worker::own_cpu_time();
  slot.sandbox().start(
      python("while time.process_time() < 0.3: pass\nprint(flush=True); time.sleep(600)"));
  REQUIRE(slot.has_printed("\n"));
  CHECK(worker::own_cpu_time() - before > 250ms);
  slot.sandbox().end_task();
  slot.sandbox().wait();
  CHECK(worker::own_cpu_time() - before > 250ms);
}

TEST_CASE("what holds for root's worker holds for an ordinary user's") {
  if (::geteuid() != 0) return;
  const TemporaryFolder folder;
  fs::permissions(folder.path(), fs::perms::all);
  fs::copy_file("/proc/self/exe", folder / "tests");
  const Finished tests = run({{"setpriv", "--reuid=54321", "--regid=54321", "--clear-groups",
                               "--pdeathsig=KILL", folder / "tests", "[user]"},
                              {{"TMPDIR", folder.path()}},
                              folder.path()});
  CHECK_THAT(tests.out, Catch::Contains("All tests passed"));
}

}  // namespace p2hp::test
