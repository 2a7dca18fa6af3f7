// Runs a program as on a PC that refuses user namespaces, so that a worker takes to Landlock.
// With --nor-landlock before the program, the PC lacks that too.
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "worker/os/linux/seccomp_filter.hpp"

int main(int argc, char** argv) {
  const bool nor_landlock = argc > 1 && std::string_view(argv[1]) == "--nor-landlock";
  char** const command = &argv[nor_landlock ? 2 : 1];
  if (*command == nullptr) return EXIT_FAILURE;
  p2hp::worker::SeccompFilter filter;
  filter.refuse({SCMP_SYS(clone)}, EPERM,
                {p2hp::worker::has_bits(0, CLONE_NEWUSER, CLONE_NEWUSER)});
  if (nor_landlock) filter.refuse({SCMP_SYS(landlock_create_ruleset)}, ENOSYS);
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  filter.install();
  ::execv(*command, command);
  std::perror(*command);
  return EXIT_FAILURE;
}
