#pragma once

#include <string>

#include "tests/fixtures/pool.hpp"
#include "tests/fixtures/shell.hpp"
#include "tests/fixtures/text.hpp"

namespace p2hp::test {

/// A place in a task's script at which it waits until the test lets it pass.
class Gate {
 public:
  Gate();

  /// For a shell script.
  std::string wait() const { return "{ sleep " + seconds_ + " || true; } 2>/dev/null"; }

  /// Each waits for it, and says whether it happened.
  bool is_reached() const;
  bool is_deserted() const;
  bool lets_one_pass() const;
  bool stays_open_until(const std::function<bool()>& condition) const;

 private:
  std::string seconds_;  // no other process has this argument
};

/// Waits until the text has the words, and says whether it did.
bool comes_to_say(const std::function<std::string()>& text, const std::string& words);

}  // namespace p2hp::test
