#include <algorithm>
#include <catch2/catch.hpp>
#include <csignal>

#include "sleep_processes.hpp"
#include "slot.hpp"
#include "stand_in_worker.hpp"
#include "tests/fixtures/process.hpp"

namespace p2hp::test {
namespace {

std::string this_program() {
  return fs::read_symlink("/proc/self/exe");
}

bool offered(worker::Isolation isolation) {
  return std::ranges::count(schemes(), isolation, &Scheme::isolation) > 0;
}

}  // namespace

TEST_CASE("V1: no process survives a worker that is killed", "[user]") {
  const Scheme scheme = GENERATE(from_range(schemes()));
  CAPTURE(scheme.name);
  const TemporaryFolder folder;
  const SleepProcesses sleepers;
  Process worker({{this_program(), stand_in_worker_flag, scheme.name, "none", folder.path(),
                   sleepers.escape() + sleepers.command()}});
  REQUIRE(eventually([&] { return sleepers.count() == 4; }));
  worker.signal(SIGKILL);
  CHECK(eventually([&] { return sleepers.count() == 0; }, std::chrono::seconds(10)));
}

TEST_CASE("a worker whose file was replaced, in a closed folder, still starts launchers") {
  const Scheme scheme = GENERATE(from_range(schemes()));
  CAPTURE(scheme.name);
  const TemporaryFolder folder;
  const TemporaryFolder programs;
  fs::copy_file(this_program(), programs / "worker");
  const Finished worker = run({{programs / "worker", stand_in_worker_flag, scheme.name, "replaced",
                                folder.path(), "echo ran"}});
  fs::permissions(programs.path(), fs::perms::owner_all);
  CHECK(worker.out == "ran\n");
}

TEST_CASE("the probe finds the strongest isolation, or says why there is none") {
  const TemporaryFolder folder;
  const auto probe = [&](const std::string& hindrance) {
    return run({{this_program(), stand_in_worker_flag, "probe", hindrance, folder.path(),
                 "echo ran"}})
        .out;
  };
  CHECK(probe("none") == schemes().front().name + ": ran\n");
  if (offered(worker::Isolation::landlock)) CHECK(probe("no-namespaces") == "landlock: ran\n");
  CHECK(probe("no-isolation") ==
        "this PC cannot shut tasks in\n"
        "  with namespaces: cannot create namespaces: Operation not permitted\n"
        "  with Landlock: the kernel offers no Landlock: Function not implemented");
  CHECK(fs::is_empty(folder.path()));
}

TEST_CASE("a sandbox that cannot be made says why, and leaves nothing") {
  Slot slot({"landlock as on Linux 6.1", worker::Isolation::landlock, 2});
  CHECK_THROWS_WITH(slot.sandbox(), Catch::Contains("Landlock"));
  slot.options().inputs = slot.home() / "missing";
  CHECK_THROWS_WITH(slot.sandbox(), Catch::Contains("missing: No such file or directory"));
  CHECK_FALSE(fs::exists(slot.options().scratch));
}

}  // namespace p2hp::test
