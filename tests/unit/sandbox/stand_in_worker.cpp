#include "stand_in_worker.hpp"

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "slot.hpp"
#include "tests/fixtures/container_filter.hpp"
#include "tests/fixtures/process.hpp"

namespace p2hp::test {
namespace {

void replace_own_file() {
  const fs::path program = fs::read_symlink("/proc/self/exe");
  fs::remove(program);
  write_file(program, "a newer version");
  fs::permissions(program.parent_path(), fs::perms::none);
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
