#pragma once

#include <catch2/catch.hpp>

#include "tests/fixtures/pool.hpp"

namespace p2hp::test {

/// Each of its tests runs twice: for the owner of a pool, and for a user who has none.
class EitherPool {
 public:
  EitherPool() {
    if (GENERATE(true, false)) user.start_node({"up", "--listen", "127.0.0.1:0", "--slots", "2"});
  }

  TemporaryFolder folder;
  Installation user{folder / "home", folder.path()};
};

}  // namespace p2hp::test
