// Runs a program as on a PC that refuses user namespaces, so that a worker takes to Landlock.
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "worker/os/linux/seccomp_filter.hpp"

int main(int argc, char** argv) {
  if (argc < 2) return EXIT_FAILURE;
  p2hp::worker::SeccompFilter filter;
  filter.refuse({SCMP_SYS(clone)}, EPERM,
                {p2hp::worker::has_bits(0, CLONE_NEWUSER, CLONE_NEWUSER)});
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  filter.install();
  ::execv(argv[1], &argv[1]);
  std::perror(argv[1]);
  return EXIT_FAILURE;
}
