#pragma once

#include "datapool/client/session.hpp"
#include "monitor/job_file/job_file.hpp"

namespace p2hp::cli {

/// Tells the user if no online worker can run a step of the job. On a private pool it throws.
void warn_if_stuck(datapool::Session& session, JobId job);

/// Prints the job's id. On standard error it tells whether this machine may be switched off, and
/// how to fetch the results.
void announce_detached(const datapool::Session& session, JobId job,
                       const monitor::Handling& handling, bool json);

}  // namespace p2hp::cli
