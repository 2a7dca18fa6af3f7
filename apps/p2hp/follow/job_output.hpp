#pragma once

#include "apps/p2hp/follow/chain.hpp"
#include "apps/p2hp/follow/outputs.hpp"

/// Each prints every task's standard output once, in the order of steps and tasks, places the
/// declared outputs, tells on standard error what failed or is missing, and returns the exit
/// status.
namespace p2hp::cli {

/// For its submitter, until the job has ended. Of a chain, `job` is the last step.
int follow_job(datapool::Session& session, const wire::JobStatus& job,
               const Destination& destination = {});

/// The results that the job has now. With `json`, a report takes the place of standard output.
int get_job(datapool::Session& session, JobId job, const Destination& destination, bool json);

}  // namespace p2hp::cli
