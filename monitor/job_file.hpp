#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "fdtp/posix/files.hpp"
#include "fdtp/schema/job_spec.hpp"

namespace p2hp::monitor {

/// A job as its user writes it down, in a JobFile or in the flags of `p2hp run`.
struct JobFile {
  std::string name;
  std::vector<std::string> command;
  Array array;
  /// Files and folders that every task finds in its folder.
  std::vector<std::string> inputs;
  unsigned retries = 2;
};

/// Reads TOML. An error starts with `source`, the line and the cause.
JobFile parse_job_file(std::string_view text, const std::string& source);

JobFile read_job_file(const fs::path& path);

/// Reads "7", "1-1000", "0-100:5", or several of these between commas.
Array parse_array(std::string_view text);

}  // namespace p2hp::monitor
