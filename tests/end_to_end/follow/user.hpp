#pragma once

#include <catch2/catch.hpp>

#include "tests/end_to_end/follow/gate.hpp"
#include "tests/end_to_end/use/reports.hpp"

namespace p2hp::test {

/// Someone who has set up no pool.
class LoneUser {
 public:
  /// Returns the job's id.
  std::string detach(const Words& flags) const {
    return user.output_of(Words{"run", "--detach"} + flags);
  }

  /// Waits until a field of the job's record has the value, and says whether it did.
  bool reaches(const std::string& job, const std::string& field, const std::string& value) const {
    return eventually([&] { return job_record(user, job)[field] == value; });
  }

  TemporaryFolder folder;
  Installation user{folder / "home", folder.path()};
  Gate gate;
};

/// The owner of a pool whose one PC, "server", has two slots.
class Owner : public LoneUser {
 public:
  Owner() {
    user.start_node({"up", "--listen", "127.0.0.1:0", "--name", "server", "--slots", "2"});
  }
};

}  // namespace p2hp::test
