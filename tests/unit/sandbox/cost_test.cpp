#include <sys/resource.h>

#include <catch2/catch.hpp>
#include <iostream>

#include "slot.hpp"
#include "tests/fixtures/process.hpp"

namespace p2hp::test {
namespace {

/// Of this process and of all descendants that have ended.
double cpu_microseconds() {
  double total = 0;
  for (const auto who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    ::getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
      total += 1e6 * static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec);
    }
  }
  return total;
}

/// Prints and returns the CPU time for one of the `count` things that `work` does.
double measure(const std::string& name, int count, const std::function<void(int)>& work) {
  const auto start = std::chrono::steady_clock::now();
  const double cpu_before = cpu_microseconds();
  work(count);
  const double cpu = (cpu_microseconds() - cpu_before) / count;
  const auto elapsed = (std::chrono::steady_clock::now() - start) / count;
  std::cout << name << ": " << static_cast<long>(cpu) << " us of CPU, "
            << elapsed / std::chrono::microseconds(1) << " us elapsed\n";
  return cpu;
}

}  // namespace

TEST_CASE("a launch costs about as much as under xargs", "[.cost]") {
  SLOT_UNDER_EACH_SCHEME(slot);
  std::cout << "-- " << scheme.name << "\n";
  const double xargs = measure("xargs -P1", 3000, [](int count) {
    run({{"env", "-i", "sh", "-c", "seq " + std::to_string(count) + " | xargs -P1 -n1 /bin/true"}});
  });
  const auto launch = [&](const std::vector<std::string>& argv) {
    return [&slot, argv](int count) {
      while (count-- > 0) slot.run(argv);
      slot.close();
    };
  };
  CHECK(measure("empty task", 3000, launch({"true"})) < 1.3 * xargs);
  measure("shell", 1000, launch({"sh", "-c", ":"}));
  measure("shell that leaves a file", 1000, launch({"sh", "-c", ": > file"}));
  measure("sandbox made and closed", 100, [&](int count) {
    while (count-- > 0) const worker::Sandbox sandbox(slot.options());
  });
  measure("probe", 100, [&](int count) {
    while (count-- > 0) worker::probe_isolation(slot.options().scratch);
  });
}

}  // namespace p2hp::test
