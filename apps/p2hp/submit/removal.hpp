#pragma once

#include "datapool/client/session.hpp"

namespace p2hp::cli {

/// For a command that is ending, and so waits only a few seconds for the pool. Says whether the job
/// is known to be gone, whoever has removed it.
bool remove_job_briefly(datapool::Session& session, JobId job);

}  // namespace p2hp::cli
