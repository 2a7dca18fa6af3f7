#pragma once

#include "datapool/client/session.hpp"

/// Each prints every task's standard output once, in task order, tells on standard error what
/// failed or is missing, and returns the exit status.
namespace p2hp::cli {

/// Until the job has ended.
int follow_job(datapool::Session& session, const wire::JobStatus& job);

/// The results that the job had when its status was read.
int print_job(datapool::Session& session, const wire::JobStatus& job);

}  // namespace p2hp::cli
