#pragma once

#include <optional>
#include <string>
#include <vector>

#include "worker/os/sandbox.hpp"

namespace p2hp::test {

/// One way to shut tasks in.
struct Scheme {
  std::string name;
  worker::Isolation isolation;
  int landlock_version_limit = worker::SandboxOptions().landlock_version_limit;
};

/// All of them, less those that the environment variable P2HP_TEST_WITHOUT names: a PC that lacks
/// one fails the tests unless it says so.
const std::vector<Scheme>& schemes();

/// A sandbox in a private folder laid out like a worker's, with these inputs: "data.txt",
/// "folder/inner.txt", and the script "program".
class Slot {
 public:
  static constexpr std::size_t inline_output = 256 * 1024;

  explicit Slot(const Scheme& scheme);

  const TemporaryFolder& home() const { return home_; }
  worker::SandboxOptions& options() { return options_; }

  /// For before the first use of the sandbox.
  void add_input(const fs::path& name, std::string_view content);

  /// One of 65 MiB, too large to be copied.
  void add_large_input(const fs::path& name);

  /// Made at the first use.
  worker::Sandbox& sandbox();
  void close() { sandbox_.reset(); }

  /// What each task gets from now on.
  worker::TaskTerms& terms() { return terms_; }

  /// A file of one task, kept in the home.
  worker::TaskFile file(const std::string& path, std::string_view content);

  void start(const std::string& script) { sandbox().start({"sh", "-c", script}, {}, {}, terms_); }

  /// Waits until the running task has printed this, and says whether it did.
  bool has_printed(const std::string& text);

  worker::TaskExit run(const std::vector<std::string>& argv);
  worker::TaskExit shell(const std::string& script) { return run({"sh", "-c", script}); }

  /// What a script printed, followed by its failure and complaints if it failed.
  std::string printed_by(const std::string& script);
  std::string printed_by_python(const std::string& script);

 private:
  TemporaryFolder home_;
  worker::SandboxOptions options_;
  worker::TaskTerms terms_{.outputs_to = home_ / "outputs"};
  int files_ = 0;
  std::optional<worker::Sandbox> sandbox_;
};

}  // namespace p2hp::test

/// Repeats the test case for every scheme, with a new `slot` each time.
#define SLOT_UNDER_EACH_SCHEME(slot)                                             \
  const p2hp::test::Scheme scheme = GENERATE(from_range(p2hp::test::schemes())); \
  CAPTURE(scheme.name);                                                          \
  p2hp::test::Slot slot(scheme)
