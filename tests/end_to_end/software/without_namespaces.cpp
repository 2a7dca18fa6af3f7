// Runs a program as on a PC that refuses user namespaces, so that a worker takes to Landlock.
// With --nor-landlock before the program, the PC lacks that too.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "tests/fixtures/container_filter.hpp"

int main(int argc, char** argv) {
  const bool nor_landlock = argc > 1 && std::string_view(argv[1]) == "--nor-landlock";
  char** const command = &argv[nor_landlock ? 2 : 1];
  if (*command == nullptr) return EXIT_FAILURE;
  p2hp::test::refuse_namespaces(nor_landlock);
  ::execv(*command, command);
  std::perror(*command);
  return EXIT_FAILURE;
}
