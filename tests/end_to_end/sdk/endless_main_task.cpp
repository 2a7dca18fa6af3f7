// endless_main_task PROGRAM COUNT INPUT_BYTES ORDER: submits and reads on one thread until it has
// so many results, and prints its peak memory in KiB.

#include <p2hp/main_api.hpp>

#include <fstream>

int main(int, char** argv) {
  const std::uint64_t count = std::stoull(argv[2]);
  const std::string padding(std::stoull(argv[3]), 'x');
  const auto order =
      std::string(argv[4]) == "by_index" ? p2hp::Order::by_index : p2hp::Order::as_finished;
  auto job = p2hp::Pool::connect().open_job(
      {.program = argv[1], .stop_after = count, .order = order, .workpile = count / 2});
  std::uint64_t succeeded = 0;
  while (job.submit("index " + std::to_string(job.size()) + padding)) {
    while (const auto result = job.next(p2hp::Seconds(0))) succeeded += result->ok();
  }
  for (const p2hp::Result& result : job.results()) succeeded += result.ok();
  job.remove();

  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  status >> word;
  std::cout << word;
  return succeeded == count ? 0 : 1;
}
