#include <catch2/catch.hpp>

#include "slot.hpp"
#include "tests/fixtures/process.hpp"

namespace p2hp::test {

TEST_CASE("streams that are opened again by name lose nothing") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const worker::TaskExit exit =
      slot.shell("echo a; echo b > /dev/stdout; echo c >&2; echo d > /dev/stderr; echo e; exit 1");
  CHECK(exit.output == "a\nb\ne\n");
  CHECK(exit.error_tail == "c\nd\n");
}

TEST_CASE("J3: output comes back intact: in memory up to a size, and in a file beyond it") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const std::string bytes = random_bytes(4 * Slot::inline_output, 2);
  slot.add_input("bytes", bytes);
  for (const std::size_t size : {bytes.size(), Slot::inline_output + 1, Slot::inline_output}) {
    CAPTURE(size);
    const worker::TaskExit exit = slot.run({"head", "-c", std::to_string(size), "bytes"});
    const bool in_file = size > Slot::inline_output;
    REQUIRE(exit.output_file.empty() != in_file);
    CHECK(exit.output.empty() == in_file);
    const bool intact =
        (in_file ? read_file(exit.output_file) : exit.output) == bytes.substr(0, size);
    CHECK(intact);
  }
}

TEST_CASE("an output file that was moved away is left alone") {
  SLOT_UNDER_EACH_SCHEME(slot);
  fs::rename(slot.run({"head", "-c", "50000000", "/dev/zero"}).output_file, slot.home() / "first");
  CHECK(fs::file_size(slot.run({"head", "-c", "300000", "/dev/zero"}).output_file) == 300'000);
  CHECK(fs::file_size(slot.home() / "first") == 50'000'000);
}

TEST_CASE("J3: a task that prints too much is ended, and the next one runs") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.options().output_limit = 1'000'000;
  CHECK(slot.run({"yes"}).failure == "printed more than the limit of 1000000 bytes");
  CHECK(slot.run({"head", "-c", "1000001", "/dev/zero"}).failure ==
        "printed more than the limit of 1000000 bytes");
  CHECK(slot.run({"head", "-c", "1000000", "/dev/zero"}).failure.empty());
}

TEST_CASE("standard error is kept whole up to a limit, and without its middle beyond") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.options().error_limit = 100'000;
  CHECK(slot.shell("head -c 4096 /dev/zero >&2").error_file.empty());
  const std::string numbers = slot.shell("seq 10000").output;
  const worker::TaskExit whole = slot.shell("seq 10000 >&2");
  CHECK(whole.error_tail == numbers.substr(numbers.size() - 4096));
  CHECK((read_file(whole.error_file) == numbers));

  const worker::TaskExit cut = slot.shell("seq 200000 >&2");
  CHECK(cut.failure.empty());
  CHECK(cut.error_tail.ends_with("199999\n200000\n"));
  const std::string kept = read_file(cut.error_file);
  CHECK(kept.size() == 100'000);
  CHECK(kept.starts_with(numbers));
  CHECK(kept.ends_with("the middle of 1288895 bytes is left out ...]\n" + cut.error_tail));
}

TEST_CASE("what a running task has printed can be read from any offset, and is returned once") {
  SLOT_UNDER_EACH_SCHEME(slot);
  using enum worker::TaskStream;
  CHECK(slot.sandbox().peek(output, 0, 100).size == 0);
  slot.start("echo oops >&2; echo one; sleep 0.2; echo two; sleep 600");
  REQUIRE(slot.has_printed("one\ntwo\n"));
  CHECK(slot.sandbox().peek(output, 4, 2).bytes == "tw");
  CHECK(slot.sandbox().peek(output, UINT64_MAX, 2).size == 8);
  CHECK(slot.sandbox().peek(error, 1, 100).bytes == "ops\n");
  slot.sandbox().end_task();
  const worker::TaskExit exit = slot.sandbox().wait();
  CHECK(exit.output == "one\ntwo\n");
  CHECK(exit.error_tail == "oops\n");
  CHECK((exit.output_file.empty() && exit.error_file.empty()));

  slot.start("echo next; sleep 600");
  CHECK(slot.has_printed("next\n"));
  CHECK(slot.sandbox().peek(error, 0, 100).size == 0);
}

TEST_CASE("J3: a gigabyte on each stream does not grow the launcher") {
  Slot slot(schemes().front());
  const std::uint64_t before = slot.run({"true"}).peak_memory_bytes;
  const worker::TaskExit exit = slot.shell("head -c 1G /dev/zero; head -c 1G /dev/zero >&2");
  CHECK(fs::file_size(exit.output_file) == limits::gibibyte);
  CHECK(fs::file_size(exit.error_file) == limits::command_error_output);
  // A task begins in its launcher's memory, so its peak is at least the launcher's.
  CHECK(slot.run({"true"}).peak_memory_bytes < before + 16 * limits::mebibyte);
}

}  // namespace p2hp::test
