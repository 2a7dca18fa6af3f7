#pragma once

#include "monitor/job_file/keys.hpp"

/// From what flags or a JobFile say, key by key, to the job that they mean.
namespace p2hp::monitor {

/// A key that was given. Without values it only takes back a default.
struct Setting {
  const Key* key = nullptr;
  std::vector<Value> values{};
  std::string origin{};  ///< Such as `--array` or `job.toml:3: "array"`.
};

using Settings = std::vector<Setting>;

/// Null if the key was not given, or has no values.
const Setting* find_setting(const Settings& settings, std::string_view key);

/// `top` is the one job if there are no `steps`, and otherwise their defaults. Each step must have
/// a command, or `top` must. Throws for a wrong value, and for keys that do not go together.
JobFile assemble(const Settings& top, const std::vector<Settings>& steps = {});

/// Adds what the settings say about handling.
void apply(const Settings& settings, Handling& handling);

/// What is allowed but looks like a mistake, such as a misspelt `{parameter}`.
std::vector<std::string> doubts_about(const Step& step);

}  // namespace p2hp::monitor
