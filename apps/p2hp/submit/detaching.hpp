#pragma once

#include "apps/p2hp/follow/outputs.hpp"
#include "datapool/client/session.hpp"

namespace p2hp::cli {

/// Tells the user if no online worker can run a step of the job. On a private pool it throws.
void warn_if_stuck(datapool::Session& session, JobId job);

/// Prints the job's id. On standard error it tells whether this machine may be switched off, and
/// how to fetch the results.
void announce_detached(const datapool::Session& session, JobId job, const Destination& destination,
                       bool json);

}  // namespace p2hp::cli
