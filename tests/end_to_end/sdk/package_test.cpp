#include <catch2/catch.hpp>

#include <set>
#include <sstream>

#include "tests/end_to_end/use/sleepers.hpp"
#include "tests/fixtures/manual.hpp"
#include "tests/fixtures/shell.hpp"
#include "tests/fixtures/text.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

std::string output_of(const Command& command) {
  return output_of_success(run(command));
}

constexpr const char* tutorial = "docs/tutorial-sdk.md";

/// A line of the tutorial, typed by a user whose home folder holds the installed package.
Command typed(const std::string& line, const Installation& user, const fs::path& home,
              const fs::path& folder) {
  Command command = user.command({"sh", "-ec", line});
  command.folder = folder;
  command.environment.insert({{"HOME", home},
                              {"PATH", (home / "p2hp/bin").string() + ":" + std::getenv("PATH")},
                              {"CMAKE_GENERATOR", GENERATOR},
                              {"CXX", COMPILER},
                              {"CXXFLAGS", COMPILER_FLAGS}});
  return command;
}

/// Types each line that starts with "$ ", and expects the others.
void check_console(const std::string& console, const Installation& user, const fs::path& home,
                   const fs::path& folder) {
  std::string shown;
  std::istringstream lines(console);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("$ ")) continue;
    shown += line + "\n" + output_of(typed(line.substr(2), user, home, folder));
    if (!shown.ends_with('\n')) shown += '\n';
  }
  CHECK(shown == console);
}

void check_libraries(const fs::path& programs) {
  for (const char* program : {"shout", "driver"}) {
    CHECK_THAT(output_of({{"ldd", programs / program}}), !Contains("libdb"));
    CHECK(output_of({{"nm", programs / program}}).find("db_env_create") == std::string::npos);
  }
#ifndef P2HP_SANITIZED  // a sanitizer brings libraries of its own
  for (const std::string& library : lines_of(output_of({{"ldd", programs / "shout"}}))) {
    CHECK_THAT(library, Contains("linux-vdso") || Contains("ld-linux") || Contains("libc.so") ||
                            Contains("libm.so"));
  }
#endif
}

TEST_CASE("the tutorial's programs build against the installed package, and run on either pool") {
  Pool pool({"--slots", "2"});
  output_of(
      {{CMAKE_PROGRAM, "--install", BUILD_FOLDER, "--prefix", pool.folder() / "staging/p2hp"}});
  const fs::path home = pool.folder() / "moved home";
  fs::rename(pool.folder() / "staging", home);
  const fs::path prefix = home / "p2hp";
  CHECK_FALSE(fs::exists(prefix / "bin/example-pi"));

  const std::vector<CodeBlock> blocks = code_blocks(tutorial);
  for (const CodeBlock& block : blocks) {
    if (!block.file.empty()) write_file(home / "project" / block.file, block.text);
  }
  output_of(typed(code_block(tutorial, "cmake -S"), pool.server(), home, home / "project"));
  const fs::path programs = home / "project/build";
  check_libraries(programs);

  std::multiset<std::string> expected;
  for (int index = 0; index < 1000; ++index) {
    expected.insert(std::to_string(index) + " " + std::to_string(index) + "!");
  }
  Installation& alone = pool.add_home("alone");
  for (const Installation* user : {&pool.server(), &alone}) {
    Command driver = user->command({"./driver"});
    driver.folder = programs;
    driver.environment["PATH"] = pool.folder() / "nowhere";
    CHECK((lines_of(output_of(driver)) == expected));
    for (const CodeBlock& block : blocks) {
      if (block.language == "console") check_console(block.text, *user, home, programs);
    }
    fs::remove_all(programs / "loud");
    REQUIRE(fs::remove_all(programs / "cheer") > 0);
  }
  CHECK_THAT(pool.server().output_of({"jobs"}), Contains("shout") && Contains("1000/1000"));
  CHECK(eventually([&] { return !any_process_has_argument(alone.home() / "private"); }));

  const std::string sequences = source_file("apps/clustalw/data/families/sh3.fasta");
  output_of(alone.command({prefix / "bin/p2hp-clustalw", "-infile=" + sequences, "-newtree=tree",
                           "--pairs-per-task=50"}));
  CHECK_THAT(read_file(pool.folder() / "tree"), Catch::EndsWith(");\n"));
}

}  // namespace
}  // namespace p2hp::test
