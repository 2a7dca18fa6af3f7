#pragma once

#include <catch2/catch.hpp>

#include "tests/end_to_end/use/reports.hpp"

namespace p2hp::test {

/// The owner of a pool with two slots, in an empty folder.
class Submitter {
 public:
  /// Runs a shell's command line with `p2hp` on its PATH.
  Finished shell(const std::string& line) const {
    Command command = user.command({"bash", "-ec", line});
    command.environment["PATH"] = built_program("") + ":/usr/bin:/bin";
    return run(command);
  }

  /// The standard output of one that must succeed.
  std::string output_of(const std::string& line) const {
    const Finished finished = shell(line);
    INFO(line << "\n" << finished.err);
    REQUIRE(finished.status == 0);
    return finished.out;
  }

  void write(const fs::path& path, std::string_view content) const {
    write_file(pool.folder() / path, content);
  }

  std::string read(const fs::path& path) const { return read_file(pool.folder() / path); }

  Pool pool{{"--slots", "2"}};
  Installation& user = pool.server();
};

}  // namespace p2hp::test
