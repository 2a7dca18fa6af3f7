#include <csignal>

#include "../../catch/run_tests.hpp"
#include "stand_in_worker.hpp"
#include "worker/os/sandbox.hpp"

int main(int argc, char** argv) {
  p2hp::worker::become_launcher_if_asked(argc, argv);
  std::signal(SIGPIPE, SIG_IGN);  // as in a worker
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (!words.empty() && words.front() == p2hp::test::stand_in_worker_flag) {
    return p2hp::test::run_stand_in_worker(words);
  }
  return p2hp::test::run_tests(argc, argv);
}
