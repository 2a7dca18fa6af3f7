// Starts the tests again in namespaces of their own. There anyone may build networks, nothing can
// reach a real one, /proc shows only the tests' processes, and none of those outlives the run.

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "../../catch/run_tests.hpp"

int main(int argc, char** argv) {
  const char* const inside = "P2HP_TEST_IN_NAMESPACES";
  if (std::getenv(inside) != nullptr) return p2hp::test::run_tests(argc, argv);

  ::setenv(inside, "1", 1);
  const char* const path = std::getenv("PATH");
  ::setenv("PATH", (std::string(path != nullptr ? path : "/usr/bin") + ":/usr/sbin").c_str(), 1);
  // Not as root, whose workers would need a second account for their tasks.
  std::vector<const char*> words = {"unshare",      "--map-user=1000", "--map-group=1000",
                                    "--keep-caps",  "--net",           "--pid",
                                    "--mount-proc", "--kill-child"};
  words.insert(words.end(), argv, argv + argc + 1);
  ::execvp(words[0], const_cast<char**>(words.data()));
  std::perror("cannot run unshare");
  return EXIT_FAILURE;
}
