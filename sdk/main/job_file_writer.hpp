#pragma once

#include <p2hp/job_options.hpp>

#include "datapool/client/session.hpp"

namespace p2hp::sdk {

/// What a main task knows of its job beyond what the pool can tell.
struct JobOrigin {
  /// As it was given. Without it, a JobFile gets the time that is left.
  std::optional<Deadline> deadline{};
  /// No subtask has an input, so they need not be read.
  bool has_only_applied = false;
};

/// See `Job::write_job_file`.
void write_job_file(datapool::Session& session, JobId job, const JobOrigin& origin,
                    const fs::path& path);

}  // namespace p2hp::sdk
