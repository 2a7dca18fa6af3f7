#pragma once

#include "tests/end_to_end/sdk/main_task.hpp"
#include "tests/fixtures/text.hpp"

namespace p2hp::test {

/// A pool whose server runs no worker, and whose volunteers may lie.
class Volunteers : public MainTask {
 public:
  Volunteers() : MainTask(0) {}

  std::string invitation(const Words& flags = {});

  /// Each returns once the PC is online. It has two slots, so a task at a gate leaves one free.
  void add_honest(const std::string& name, const std::string& token, const Words& flags = {});
  void add_honest(const Words& names);

  /// Its name is "liar". It answers "lie N" and swaps a task's first two files; with "counts" it
  /// lowers each byte at random instead, and with "length" it adds one.
  void add_liar(const std::string& token, const std::string& manner = "text", int slots = 1);

  /// Adds two honest PCs, and runs checked jobs until one of them has had the liar excluded, as
  /// this job of the liar's shows.
  void catch_liar(const std::string& job);

  /// A field of the job in `p2hp jobs --json`; empty if there is none.
  std::string field(const std::string& job, const std::string& name);

  bool is_excluded(const std::string& worker);

  Installation& user = pool.server();

 private:
  std::unique_ptr<Process> liar_;
};

}  // namespace p2hp::test
