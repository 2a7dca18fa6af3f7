#pragma once

#include "datapool/server/ledger/jobs/job_book.hpp"

/// What each task of a job is given.
namespace p2hp::datapool::inputs {

void add(Books& books, const Peer& user, wire::AddTasks&& request);

/// Makes them the job's next tasks. Their indexes must follow, and their blobs be referred to.
void append(Books& books, JobBook& job, std::vector<wire::Task> tasks);

/// The lowest of the wanted tasks, as many as make one batch, each with its checkpoint.
wire::Inputs read(Books& books, const JobBook& job, const RangeSet& wanted);

/// All of the wanted tasks, a batch at a time.
void for_each(Books& books, const JobBook& job, RangeSet wanted,
              const std::function<void(wire::Task&&)>& visit);

}  // namespace p2hp::datapool::inputs
