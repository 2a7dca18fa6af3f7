#pragma once

#include <vector>

#include "datapool/client/session.hpp"
#include "datapool/client/shipment.hpp"

/// A user's requests about whole jobs.
namespace p2hp::datapool::job_calls {

/// Puts the files in the Datapool, then submits the job with them to the monitor.
wire::JobStatus submit(Session& session, wire::JobSpec spec, const Shipment& files);

wire::JobStatus status(Session& session, JobId job);
wire::JobStatus wait_for_end(Session& session, JobId job);
wire::JobStatus cancel(Session& session, JobId job);
void remove(Session& session, JobId job);
std::vector<wire::JobStatus> list(Session& session);

}  // namespace p2hp::datapool::job_calls
