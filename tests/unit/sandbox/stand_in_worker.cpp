#include "stand_in_worker.hpp"

#include <sched.h>
#include <sys/prctl.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <iostream>

#include "slot.hpp"
#include "tests/fixtures/process.hpp"
#include "worker/os/linux/seccomp_filter.hpp"

namespace p2hp::test {
namespace {

void replace_own_file() {
  const fs::path program = fs::read_symlink("/proc/self/exe");
  fs::remove(program);
  write_file(program, "a newer version");
  fs::permissions(program.parent_path(), fs::perms::none);
}

/// As a container's filter does.
void refuse_namespaces(bool landlock_too) {
  worker::SeccompFilter filter;
  filter.refuse({SCMP_SYS(clone)}, EPERM, {worker::has_bits(0, CLONE_NEWUSER, CLONE_NEWUSER)});
  if (landlock_too) filter.refuse({SCMP_SYS(landlock_create_ruleset)}, ENOSYS);
  checked(::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "cannot forbid new privileges");
  filter.install();
}

Scheme choose_scheme(const std::string& name, const fs::path& folder) {
  if (name != "probe") return *std::ranges::find(schemes(), name, &Scheme::name);
  const worker::Isolation found = worker::probe_isolation(folder / "probe");
  const Scheme& scheme = *std::ranges::find(schemes(), found, &Scheme::isolation);
  std::cout << scheme.name << ": ";
  return scheme;
}

}  // namespace

int run_stand_in_worker(const std::vector<std::string>& words) {
  const std::string& hindrance = words.at(2);
  const std::string& folder = words.at(3);
  ::setenv("TMPDIR", folder.c_str(), 1);
  try {
    if (hindrance == "replaced") replace_own_file();
    if (hindrance.starts_with("no-")) refuse_namespaces(hindrance == "no-isolation");
    Slot slot(choose_scheme(words.at(1), folder));
    std::cout << slot.printed_by(words.at(4));
    return EXIT_SUCCESS;
  } catch (const Error& error) {
    std::cout << error.what();
    return EXIT_FAILURE;
  }
}

}  // namespace p2hp::test
