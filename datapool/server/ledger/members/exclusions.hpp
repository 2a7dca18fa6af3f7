#pragma once

#include "datapool/server/ledger/jobs/job_book.hpp"

/// What follows when a worker is caught lying.
namespace p2hp::datapool::exclusions {

/// It gets no more work. Its unchecked results in every job are withdrawn and run again, and it
/// loses their credit. A trusted worker is not excluded.
void exclude(Books& books, const std::string& worker);

/// Says whether it was excluded. It has earned no trust.
bool lift(Books& books, const std::string& worker);

/// The user's jobs of which such results had been delivered.
std::vector<JobId> doubted_jobs(Books& books, const std::string& user);

/// For a job that has ended and is being delivered from its start.
void end_doubt(Books& books, JobBook& job, const Peer& reader);

}  // namespace p2hp::datapool::exclusions
