#include "tests/end_to_end/software/isolated_worker.hpp"

#include <cstdlib>

namespace p2hp::test {
namespace {

Words wrapper_for(const std::string& isolation) {
  if (isolation == "namespaces") return {};
  return isolation == "landlock" ? Words{WITHOUT_NAMESPACES}
                                 : Words{WITHOUT_NAMESPACES, "--nor-landlock"};
}

}  // namespace

const Words& isolations() {
  static const Words offered = [] {
    Words all = {"namespaces", "landlock"};
    if (const char* lacking = std::getenv("P2HP_TEST_WITHOUT")) std::erase(all, lacking);
    return all;
  }();
  return offered;
}

IsolatedWorker::IsolatedWorker(Pool& pool, const std::string& isolation)
    : Installation(pool.folder() / "homes" / isolation, pool.folder(), wrapper_for(isolation)),
      pool_(pool),
      isolation_(isolation) {}

void IsolatedWorker::join() {
  start_node(
      {"join", pool_.server().output_of({"invite"}), "--name", "pc", "--always", "--slots", "2"});
  const std::string listed = "\"sandbox\": \"" + isolation_;
  if (!eventually([&] {
        return pool_.server().output_of({"workers", "--json"}).find(listed) != std::string::npos;
      })) {
    throw Error(ErrorCode::failed, "the worker does not use " + isolation_);
  }
}

std::string submit_and_hide(Pool& pool, const Words& arguments, const fs::path& folder) {
  std::string job = pool.server().output_of(Words{"run", "--detach"} + arguments);
  fs::rename(folder, pool.folder() / "hidden");
  return job;
}

std::string output_when_done(Pool& pool, const std::string& job) {
  pool.server().output_of({"wait", job});
  return pool.server().output_of({"get", job});
}

}  // namespace p2hp::test
