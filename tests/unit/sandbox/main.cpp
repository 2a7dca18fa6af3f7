#include <csignal>

#include "../../catch/run_tests.hpp"
#include "worker/os/sandbox.hpp"

int main(int argc, char** argv) {
  p2hp::worker::become_launcher_if_asked(argc, argv);
  std::signal(SIGPIPE, SIG_IGN);  // as in a worker
  return p2hp::test::run_tests(argc, argv);
}
