#include "slot.hpp"

#include <cstdlib>

#include "tests/fixtures/process.hpp"

namespace p2hp::test {
namespace {

std::string summary(const worker::TaskExit& exit) {
  return exit.failure.empty() ? exit.output : exit.output + exit.failure + ": " + exit.error_tail;
}

}  // namespace

const std::vector<Scheme>& schemes() {
  static const std::vector<Scheme> offered = [] {
    std::vector<Scheme> all = {{"namespaces", worker::Isolation::namespaces},
                               {"landlock", worker::Isolation::landlock},
                               {"landlock as on Linux 6.2", worker::Isolation::landlock, 3}};
    if (const char* lacking = std::getenv("P2HP_TEST_WITHOUT")) {
      std::erase_if(all, [&](const Scheme& scheme) { return scheme.name.starts_with(lacking); });
    }
    return all;
  }();
  return offered;
}

Slot::Slot(const Scheme& scheme)
    : options_{.isolation = scheme.isolation,
               .scratch = home_ / "scratch",
               .inputs = home_ / "inputs",
               .inline_output = inline_output,
               .output_limit = 1ULL << 32,
               .landlock_version_limit = scheme.landlock_version_limit} {
  add_input("data.txt", "data\n");
  add_input("folder/inner.txt", "inner\n");
  add_input("program", "#!/bin/sh\necho program ran with \"$@\"\n");
}

void Slot::add_input(const fs::path& name, std::string_view content) {
  const fs::path path = options_.inputs / name;
  write_file(path, content);
  fs::permissions(path, fs::perms(0555));
  fs::permissions(path.parent_path(), fs::perms(0755));
}

void Slot::add_large_input(const fs::path& name) {
  const fs::path path = options_.inputs / name;
  fs::remove(path);
  add_input(name, "");
  fs::permissions(path, fs::perms(0755));
  fs::resize_file(path, 65 * limits::mebibyte);
}

worker::Sandbox& Slot::sandbox() {
  if (!sandbox_) sandbox_.emplace(options_);
  return *sandbox_;
}

worker::TaskFile Slot::file(const std::string& path, std::string_view content) {
  const fs::path place = home_ / ("file-" + std::to_string(++files_));
  write_file(place, content);
  return {path, place};
}

bool Slot::has_printed(const std::string& text) {
  return eventually(
      [&] { return sandbox().peek(worker::TaskStream::output, 0, 4096).bytes == text; });
}

worker::TaskExit Slot::run(const std::vector<std::string>& argv) {
  sandbox().start(argv, {}, {}, terms_);
  return sandbox().wait();
}

std::string Slot::printed_by(const std::string& script) {
  return summary(shell(script));
}

std::string Slot::printed_by_python(const std::string& script) {
  return summary(run({"/usr/bin/python3", "-S", "-c", script}));
}

}  // namespace p2hp::test
