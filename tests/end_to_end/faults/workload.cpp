// A main task and its subtask program in one. Subtask i answers i * i.
//
//   faults_workload start COUNT MICROSECONDS   prints the job's id, then each "index output"
//   faults_workload attach JOB POSITION        prints the results from that position on

#include <p2hp/main_api.hpp>
#include <p2hp/sub_api.hpp>

#include <chrono>
#include <thread>

namespace {

int serve_squares(std::chrono::microseconds pause) {
  return p2hp::serve([pause](p2hp::Subtask& task) {
    std::this_thread::sleep_for(pause);
    const std::uint64_t number = std::stoull(std::string(task.input()));
    return std::to_string(number * number);
  });
}

p2hp::Job start(p2hp::Pool& pool, std::uint64_t count, const std::string& pause) {
  p2hp::Job job = pool.open_job({.program = std::filesystem::read_symlink("/proc/self/exe"),
                                 .arguments = {"serve", pause},
                                 .retries = 0});
  std::cout << job.id() << std::endl;
  for (std::uint64_t i = 0; i < count; ++i) job.submit(std::to_string(i));
  job.close();
  return job;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const std::uint64_t number = std::stoull(words.at(1));
  if (words[0] == "serve") return serve_squares(std::chrono::microseconds(number));

  p2hp::Pool pool = p2hp::Pool::connect();
  p2hp::Job job = words[0] == "start" ? start(pool, number, words.at(2))
                                      : pool.attach(number, std::stoull(words.at(2)));
  for (const p2hp::Result& result : job.results()) {
    std::cout << result.index << ' ' << result.output << result.error << std::endl;
  }
  return 0;
}
