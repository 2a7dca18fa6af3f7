#include "worker/os/resources.hpp"

#include <catch2/catch.hpp>

#include "slot.hpp"
#include "tests/fixtures/process.hpp"

namespace p2hp::test {
namespace {

std::string told_by(const std::string& script) {
  const std::string line = run({{"sh", "-c", script}}).out;
  return line.substr(0, line.find('\n'));
}

}  // namespace

TEST_CASE("the equipment is what the system's own tools report") {
  const worker::Equipment equipment = worker::probe_equipment();
  CHECK(std::to_string(equipment.cores) == told_by("env -i nproc"));
  CHECK(std::to_string(equipment.memory_bytes) ==
        told_by("echo $(($(getconf _PHYS_PAGES) * $(getconf PAGESIZE)))"));
  CHECK(equipment.architecture == told_by("uname -m"));
  CHECK(equipment.kernel == told_by("uname -sr"));
  CHECK(equipment.libc == told_by("getconf GNU_LIBC_VERSION"));
  CHECK(equipment.operating_system == told_by(". /etc/os-release; echo $PRETTY_NAME"));
  CHECK_FALSE(equipment.cpu.empty());
#ifdef __x86_64__
  const auto has = [&](const char* name) {
    return std::ranges::count(equipment.cpu_features, name) == 1;
  };
  CHECK(has("sse4.2") == static_cast<bool>(__builtin_cpu_supports("sse4.2")));
  CHECK(has("avx2") == static_cast<bool>(__builtin_cpu_supports("avx2")));
  CHECK(has("avx512bw") == static_cast<bool>(__builtin_cpu_supports("avx512bw")));
#endif
}

TEST_CASE("the programs that are announced are there for a task") {
  SLOT_UNDER_EACH_SCHEME(slot);
  const std::vector<std::string> programs = worker::probe_equipment().programs;
  CHECK_THAT(programs, Catch::VectorContains(std::string("python3")));
  for (const std::string& program : programs) {
    CHECK(slot.printed_by("head -c 1 \"$(command -v " + program + ")\" > /dev/null").empty());
  }
}

TEST_CASE("the headroom lies within the equipment") {
  const TemporaryFolder folder;
  const worker::Headroom headroom = worker::probe_headroom(folder.path());
  CHECK(headroom.free_memory_bytes > 0);
  CHECK(headroom.free_memory_bytes < worker::probe_equipment().memory_bytes);
  CHECK(headroom.free_disk_bytes > 0);
  CHECK(headroom.free_disk_bytes <= fs::space(folder.path()).capacity);
  CHECK(headroom.load_average >= 0);
  CHECK_THROWS_AS(worker::probe_headroom(folder / "missing"), Error);
}

}  // namespace p2hp::test
