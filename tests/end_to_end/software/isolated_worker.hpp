#pragma once

#include "tests/fixtures/pool.hpp"

namespace p2hp::test {

/// "namespaces" and "landlock", less the one that P2HP_TEST_WITHOUT names.
const Words& isolations();

/// A worker with two slots that shuts tasks in as it is told, or cannot if told "none".
class IsolatedWorker : public Installation {
 public:
  IsolatedWorker(Pool& pool, const std::string& isolation);

  /// Throws unless the pool then lists it with its isolation.
  void join();

 private:
  Pool& pool_;
  std::string isolation_;
};

/// Submits the job, and moves the folder to where no worker could know of it. Returns the job's id.
std::string submit_and_hide(Pool& pool, const Words& arguments, const fs::path& folder);

/// What the job's tasks printed, once they have all succeeded.
std::string output_when_done(Pool& pool, const std::string& job);

}  // namespace p2hp::test
