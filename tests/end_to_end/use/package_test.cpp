#include <catch2/catch.hpp>

#include <set>
#include <sstream>

#include "tests/end_to_end/use/sleepers.hpp"
#include "tests/fixtures/manual.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;

std::string output_of(const Command& command) {
  const Finished finished = run(command);
  INFO(command.argv[0] << " wrote: " << finished.out << finished.err);
  REQUIRE(finished.status == 0);
  return finished.out;
}

std::multiset<std::string> lines_in(const std::string& text) {
  std::multiset<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.insert(line);
  return lines;
}

/// Returns the folder that holds the programs.
fs::path build_example(const fs::path& project, const fs::path& prefix) {
  write_file(project / "CMakeLists.txt", code_block("docs/sdk.md", "cmake_minimum_required"));
  write_file(project / "shout.cpp", code_block("docs/sdk.md", "#include <p2hp/sub_api.hpp>"));
  write_file(project / "driver.cpp", code_block("docs/sdk.md", "#include <p2hp/main_api.hpp>"));
  output_of(
      {{CMAKE_PROGRAM, "-S", project, "-B", project / "build", "-G", GENERATOR,
        "-DCMAKE_PREFIX_PATH=" + prefix.string(), std::string("-DCMAKE_CXX_COMPILER=") + COMPILER,
        std::string("-DCMAKE_CXX_FLAGS=") + COMPILER_FLAGS}});
  output_of({{CMAKE_PROGRAM, "--build", project / "build"}});
  return project / "build";
}

void check_libraries(const fs::path& programs) {
  for (const char* program : {"shout", "driver"}) {
    CHECK_THAT(output_of({{"ldd", programs / program}}), !Contains("libdb"));
    CHECK(output_of({{"nm", programs / program}}).find("db_env_create") == std::string::npos);
  }
#ifndef P2HP_SANITIZED  // a sanitizer brings libraries of its own
  for (const std::string& library : lines_in(output_of({{"ldd", programs / "shout"}}))) {
    CHECK_THAT(library, Contains("linux-vdso") || Contains("ld-linux") || Contains("libc.so") ||
                            Contains("libm.so"));
  }
#endif
}

TEST_CASE("the manual's programs build against the installed package, and run on either pool") {
  Pool pool({"--slots", "2"});
  output_of({{CMAKE_PROGRAM, "--install", BUILD_FOLDER, "--prefix", pool.folder() / "staging"}});
  const fs::path prefix = pool.folder() / "moved prefix";
  fs::rename(pool.folder() / "staging", prefix);
  const fs::path programs = build_example(pool.folder() / "project", prefix);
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
    CHECK((lines_in(output_of(driver)) == expected));
  }
  CHECK_THAT(pool.server().output_of({"jobs"}), Contains("shout") && Contains("1000/1000"));
  CHECK(eventually([&] { return !any_process_has_argument(alone.home() / "private"); }));

  const std::string sequences = source_file("apps/clustalw/data/families/sh3.fasta");
  output_of(alone.command({prefix / "bin/p2hp-clustalw", "-infile=" + sequences, "-newtree=tree"}));
  CHECK_THAT(read_file(pool.folder() / "tree"), Catch::EndsWith(");\n"));
}

}  // namespace
}  // namespace p2hp::test
