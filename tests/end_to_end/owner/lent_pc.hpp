#pragma once

#include <catch2/catch.hpp>

#include "fdtp/values/time.hpp"
#include "tests/end_to_end/use/reports.hpp"
#include "tests/end_to_end/use/sleepers.hpp"

namespace p2hp::test {

inline Record status_of(const Installation& home) {
  return report(home, {"status"}).at(0);
}

inline bool becomes(const Installation& home, const std::string& state) {
  return eventually([&] { return status_of(home)["state"] == state; }, 120s);
}

/// A pool whose one worker is a dedicated PC with two slots.
class LentPc {
 public:
  void prefer(const std::string& key, const std::string& value) {
    pc.output_of({"prefs", key, value});
  }

  /// The worker has taken in every earlier preference once its heartbeat shows a later one.
  void await_preferences() {
    for (const std::string cores : {"1", "2"}) {
      prefer("cores", cores);
      REQUIRE(eventually([&] { return worker_record(user, "pc")["slots"] == cores; }));
    }
  }

  Finished run(const Words& flags, const std::string& script) {
    return user.p2hp(Words{"run"} + flags + Words{"--", "sh", "-c", script, "_", "{}"});
  }

  Pool pool;
  Installation& user = pool.server();
  Installation& pc = pool.join("worker", "pc", {"--slots", "2"});
  Sleepers sleepers;
};

}  // namespace p2hp::test
