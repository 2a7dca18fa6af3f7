#include <catch2/catch.hpp>
#include <thread>

#include "sleep_processes.hpp"
#include "slot.hpp"
#include "tests/fixtures/process.hpp"

namespace p2hp::test {
namespace {

const std::string list_folders = "ls -A | xargs; ls -A $TMPDIR; stat -c %a . $TMPDIR";
const std::string fresh_folders = "data.txt folder program\n700\n700\n";

}  // namespace

TEST_CASE("V1: a task's children and daemons end with it, though they hold its pipes", "[user]") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const SleepProcesses sleepers;
  CHECK(slot.printed_by(sleepers.escape() + "echo done") == "done\n");
  CHECK(sleepers.count() == 0);
}

TEST_CASE("closing a sandbox ends its task and removes its files") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const SleepProcesses sleepers;
  slot.sandbox().start(
      {"sh", "-c", "mkdir -p a/b; chmod 0 a $TMPDIR; " + sleepers.escape() + sleepers.command()});
  REQUIRE(eventually([&] { return sleepers.count() == 4; }));
  slot.close();
  CHECK(sleepers.count() == 0);
  CHECK_FALSE(fs::exists(slot.options().scratch));
}

TEST_CASE("another thread can interrupt a task") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const SleepProcesses sleepers;
  worker::Sandbox& sandbox = slot.sandbox();
  sandbox.start({"sh", "-c", sleepers.escape() + sleepers.command()});
  REQUIRE(eventually([&] { return sleepers.count() == 4; }));
  const std::jthread other([&] { sandbox.interrupt(); });
  CHECK_THROWS_WITH(sandbox.wait(), Catch::Contains("interrupted"));
  CHECK(eventually([&] { return sleepers.count() == 0; }, std::chrono::seconds(10)));
}

TEST_CASE("no task survives the thread that made its sandbox") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const SleepProcesses sleepers;
  bool started = false;
  std::thread([&] {
    slot.sandbox().start({"sh", "-c", sleepers.escape() + sleepers.command()});
    started = eventually([&] { return sleepers.count() == 4; });
  }).join();
  REQUIRE(started);
  CHECK(eventually([&] { return sleepers.count() == 0; }, std::chrono::seconds(10)));
}

TEST_CASE("V2: each task gets fresh folders, whatever the last one left", "[user]") {
  SLOT_UNDER_EACH_SCHEME(slot);
  for (const char* mess : {
           "echo > new; echo > $TMPDIR/new",
           "rm data.txt; mv program other; mkdir program",
           "chmod 0 . $TMPDIR",
           "mkdir -p 1/2/3 2/1; mkfifo 1/p; echo > 3; echo > 1/2/3/f; chmod 0 1/2/3/f 1/2/3 1/2 1",
           "cd $TMPDIR; mkdir -p a/b; echo > a/b/f; chmod -R a-w .",
       }) {
    CAPTURE(mess);
    CHECK(slot.printed_by(mess).empty());
    CHECK(slot.printed_by(list_folders + "; cat data.txt") == fresh_folders + "data\n");
  }
}

TEST_CASE("V2: folders nested deeper than any path are removed") {
  SLOT_UNDER_EACH_SCHEME(slot);
  CHECK(slot.printed_by_python(R"(
import os
for level in range(1500):
    os.mkdir('deeper')
    os.chdir('deeper')
)")
            .empty());
  CHECK(slot.printed_by(list_folders) == fresh_folders);
}

TEST_CASE("shared memory is the task's own, and goes with it") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const std::string path = "/dev/shm" / slot.home().path().filename();
  const std::string create = "import os; os.open('" + path + "', os.O_RDWR|os.O_CREAT|os.O_EXCL)";
  CHECK(slot.printed_by_python(create).empty());
  CHECK(slot.printed_by_python(create).empty());
  CHECK_FALSE(fs::remove(path));
}

TEST_CASE("removal follows no link") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const fs::path kept = slot.home() / "kept";
  write_file(kept / "file", "kept");
  const std::string links = "mkdir d; ln -s " + kept.string() + " l; cp -P l d; ln -s ../.. d/up; ";
  CHECK(slot.printed_by(links).empty());
  const SleepProcesses sleepers;
  slot.sandbox().start({"sh", "-c", links + sleepers.command()});
  REQUIRE(eventually([&] { return sleepers.count() == 1; }));
  slot.close();
  CHECK(read_file(kept / "file") == "kept");
  CHECK(read_file(slot.options().inputs / "folder/inner.txt") == "inner\n");
}

TEST_CASE("what a killed worker left is removed") {
  SLOT_UNDER_EACH_SCHEME(slot);
  write_file(slot.options().scratch / "task/old/file", "old");
  write_file(slot.options().scratch / "output", "old");
  fs::permissions(slot.options().scratch / "task/old", fs::perms::none);
  CHECK(slot.printed_by(list_folders) == fresh_folders);
}

}  // namespace p2hp::test
