#pragma once

#include <vector>

#include "datapool/client/session.hpp"
#include "datapool/client/shipment.hpp"

/// A user's requests about whole jobs.
namespace p2hp::datapool::job_calls {

/// Puts the files in the Datapool, then submits the job with them to the monitor. With a key it
/// is the user's job of that key if there is one, and a private pool keeps its results.
wire::JobStatus submit(Session& session, wire::JobSpec spec, const Shipment& files,
                       const std::string& key = {});

wire::JobStatus status(Session& session, JobId job);
/// Its chain's steps from the first up to itself; itself alone if it has none before it.
std::vector<wire::JobStatus> steps(Session& session, JobId job);

enum class WithFiles { no, yes };
wire::JobSpec spec(Session& session, JobId job, WithFiles files = WithFiles::no);

/// The lowest of the wanted tasks, as many as make one batch.
std::vector<wire::Task> tasks(Session& session, JobId job, const RangeSet& wanted);
std::optional<wire::Result> find_result(Session& session, JobId job, TaskIndex index);

wire::Explanation explain(Session& session, JobId job, std::optional<TaskIndex> task = {});

/// Returns how many tasks get another round.
std::uint64_t retry(Session& session, JobId job);
wire::JobStatus cancel(Session& session, JobId job);
void remove(Session& session, JobId job);
std::vector<wire::JobStatus> list(Session& session);

}  // namespace p2hp::datapool::job_calls
