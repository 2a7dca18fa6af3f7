#include <catch2/catch.hpp>
#include <thread>

#include "fdtp/values/time.hpp"
#include "slot.hpp"
#include "tests/fixtures/process.hpp"

namespace p2hp::test {
namespace {

using enum worker::TaskExit::Cause;
using limits::mebibyte;

/// A command that fills so many MiB and then does something else.
std::string holding(int mebibytes, const std::string& then) {
  return "/usr/bin/python3 -S -c 'import os, time; kept = b\"x\" * (" + std::to_string(mebibytes) +
         " << 20); " + then + "'";
}

}  // namespace

TEST_CASE("the memory limit holds for all of a task's processes together") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.terms().limits.memory_bytes = 64 * mebibyte;
  const std::string half = holding(40, "time.sleep(600)");
  const worker::TaskExit exit = slot.shell("(setsid " + half + " &); " + half);
  CHECK(exit.failure == "used more memory than its limit of 64.0 MiB");
  CHECK(exit.cause == out_of_memory);
  CHECK(exit.peak_memory_bytes > 64 * mebibyte);
  CHECK(slot.printed_by(holding(40, "os.fork(); os.fork(); time.sleep(0.4)")).empty());
}

TEST_CASE("a task's peak memory is measured without a limit, however short it is") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const std::uint64_t peak = slot.shell(holding(100, "os._exit(0)") + "; true").peak_memory_bytes;
  CHECK(peak > 100 * mebibyte);
  CHECK(slot.run({"true"}).peak_memory_bytes < peak);
}

TEST_CASE("a task that is killed is not taken to have run out of memory") {
  SLOT_UNDER_EACH_SCHEME(slot);
  CHECK(slot.shell("sleep 0.05; kill -KILL $$").cause == fault);
}

TEST_CASE("the disk limit holds for all that a task writes, and not for its inputs") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.terms().limits.disk_bytes = 4 * mebibyte;
  slot.terms().inputs = {slot.file("big", random_bytes(5 * mebibyte, 1))};
  CHECK(slot.printed_by("head -c 3M big > a; ln a b; sleep 0.05").empty());
  const worker::TaskExit exit =
      slot.shell("mkdir d; for f in d/a ~/b $TMPDIR/c; do head -c 1500K big > $f; done; sleep 600");
  CHECK(exit.failure == "used more disk space than its limit of 4.0 MiB");
  CHECK(exit.cause == out_of_disk);
  CHECK(slot.shell("exec 5> f; rm f; cat big >&5; sleep 600").cause == out_of_disk);
  CHECK(slot.run({"cp", "big", "copy"}).cause == out_of_disk);
  CHECK(slot.shell(R"(exec /usr/bin/python3 -S -c "
import os, time
file = os.open('/dev/shm/x', os.O_RDWR | os.O_CREAT | os.O_EXCL)
os.write(file, bytes(5 << 20))
os.close(file)
time.sleep(600) ")")
            .cause == out_of_disk);
}

TEST_CASE("the time limit ends a task that ignores other signals") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.terms().limits.time = 150ms;
  const Instant started = Clock::now();
  const worker::TaskExit exit = slot.shell("trap '' TERM; sleep 600");
  CHECK(Clock::now() - started >= 150ms);
  CHECK(exit.failure == "ran longer than its limit of 150 ms");
  CHECK(exit.cause == out_of_time);
}

TEST_CASE("another thread can wake the wait, or end the task and leave the sandbox") {
  SLOT_UNDER_EACH_SCHEME(slot);
  worker::Sandbox& sandbox = slot.sandbox();
  slot.start("sleep 600");
  CHECK_FALSE(sandbox.wait_for(10ms));
  std::jthread waker([&] { sandbox.wake(); });
  CHECK_FALSE(sandbox.wait_for(600s));
  std::jthread ender([&] { sandbox.end_task(); });
  CHECK(sandbox.wait_for(600s).value().cause == ended);
  ender.join();

  sandbox.end_task();
  CHECK(slot.printed_by("sleep 0.05; echo spared") == "spared\n");
}

}  // namespace p2hp::test
