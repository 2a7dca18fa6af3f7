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

TEST_CASE("output comes back intact: in memory up to a size, and in a file beyond it") {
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

TEST_CASE("a task that prints too much is ended, and the next one runs") {
  SLOT_UNDER_EACH_SCHEME(slot);
  slot.options().output_limit = 1'000'000;
  CHECK(slot.run({"yes"}).failure == "printed more than the limit of 1000000 bytes");
  CHECK(slot.run({"head", "-c", "1000001", "/dev/zero"}).failure ==
        "printed more than the limit of 1000000 bytes");
  CHECK(slot.run({"head", "-c", "1000000", "/dev/zero"}).failure.empty());
}

TEST_CASE("only the end of standard error is kept") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const std::string tail = slot.shell("seq 200000 >&2").error_tail;
  CHECK(tail.size() == 4096);
  CHECK(tail.ends_with("199999\n200000\n"));
}

}  // namespace p2hp::test
