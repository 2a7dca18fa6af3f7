#pragma once

#include <span>

#include "monitor/job_file/job_file.hpp"

/// The one table of all that can be said about a job, as a flag or as a key of a JobFile.
namespace p2hp::monitor {

/// What one use of a flag gives, or one element of a key's list or table.
struct Value {
  std::string text;
  /// A validator or a sweep that is a TOML list. `text` is the sweep's name.
  std::vector<std::string> words{};
};

struct Key {
  /// What a JobFile may give. The flags of `texts`, `variables` and `sweeps` may be repeated.
  enum class Shape {
    text,
    number,
    count_or_file,
    moment,
    boolean,
    command,
    words,  ///< A command as a list, or as one string.
    texts,
    variables,
    sweeps
  };

  enum class Scope {
    step,      ///< A flag; in a JobFile's step, or at its top for all steps.
    source,    ///< The same, and a step has at most one of these.
    handling,  ///< A flag of `submit` too; at a JobFile's top.
    link,      ///< Only in a JobFile's step.
  };

  /// What a value is stored in.
  struct Target {
    Step& step;
    wire::JobSpec& spec;
    Handling& handling;
  };

  std::string_view name;
  Shape shape;
  Scope scope;
  std::string_view example;  ///< In TOML.
  std::string_view help;
  void (*store)(const Value&, Target);  ///< Throws for a wrong value.

  /// Such as "--each-line"; empty if it has none.
  std::string flag() const;
  bool is_repeatable() const;
};

std::span<const Key> keys();

/// Null if there is none.
const Key* find_key(std::string_view name);

}  // namespace p2hp::monitor
