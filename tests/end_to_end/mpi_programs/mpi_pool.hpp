#pragma once

#include "tests/fixtures/pool.hpp"
#include "tests/fixtures/shell.hpp"
#include "tests/fixtures/text.hpp"

namespace p2hp::test {

/// A file in `programs`.
fs::path own_program(const std::string& name);

/// Built once for all tests, with `p2hp-mpicc` or `p2hp-mpicxx`.
fs::path built_for_p2hp(const fs::path& source);

/// What is given to `p2hp-mpiexec` or to MPICH's.
struct MpiRun {
  int ranks = 1;
  fs::path source;
  Words arguments{};

  Finished under_p2hp(const Installation& user) const;
  Finished under_mpich() const;
};

/// On this namespace's loopback, with a slot for each of 16 ranks.
Pool pool_for_ranks();

}  // namespace p2hp::test
