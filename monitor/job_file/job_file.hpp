#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fdtp/posix/files.hpp"
#include "fdtp/values/time.hpp"
#include "monitor/job_file/series.hpp"

namespace p2hp::monitor {

/// One job as its user writes it down. Paths are as they were written.
struct Step {
  /// All that needs neither the disk nor the pool. A feed's `job` is a place among the steps.
  wire::JobSpec spec;
  /// What later steps call it.
  std::string name;

  /// Where its tasks come from: at most one of these, times the sweeps.
  Array array;
  std::vector<std::string> each;
  std::string each_line;
  std::string fasta;
  std::uint64_t records_per_task = 0;
  std::string each_from;
  std::string subtask_inputs;
  std::optional<std::uint64_t> subtask_count;
  std::vector<Sweep> sweeps;

  std::vector<std::string> inputs;
  std::vector<std::string> input_from;
  std::vector<std::string> software;
  std::optional<Instant> due;
  bool hard = false;

  /// For each key that was given, how a complaint about it starts.
  std::map<std::string_view, std::string> origins;
};

/// What becomes of the whole job once it is submitted.
struct Handling {
  std::optional<std::string> to;
  bool force = false;
  bool detach = false;
  std::uint64_t sample = 0;  ///< How many tasks to try, in place of the job.
};

/// A JobFile, or the flags of `p2hp run`. Each step starts when the one before it has succeeded.
struct JobFile {
  std::vector<Step> steps;
  Handling handling;
};

/// Reads TOML. An error starts with `source`, the line and the cause.
JobFile parse_job_file(std::string_view text, const std::string& source);

JobFile read_job_file(const fs::path& path);

}  // namespace p2hp::monitor
