#pragma once

#include "datapool/server/ledger/jobs/job_book.hpp"

/// Jobs that are the steps of one JobFile. A step is held until the one before it has succeeded,
/// and is then given the outputs that it takes.
namespace p2hp::datapool::chains {

/// Saves a new job, as the last step of the chain that its spec names, if any.
void save_as_next_step(Books& books, JobBook& job);

/// Saves a job that may have ended, and starts or cancels the steps after it.
void save(Books& books, JobBook& job);

/// All steps of its chain, first to last.
std::vector<JobBook> steps_of(Books& books, const JobBook& job);

}  // namespace p2hp::datapool::chains
