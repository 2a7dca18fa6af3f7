#pragma once

#include "datapool/server/ledger/jobs/job_book.hpp"

/// Another round for tasks that have had a result.
namespace p2hp::datapool::rounds {

/// Gives the job these tasks again, and reopens it if it has ended. The caller saves it.
void begin(Books& books, JobBook& job, const RangeSet& tasks);

/// `p2hp retry`: for those that have not succeeded.
wire::Retried retry(Books& books, const Peer& user, const wire::RetryJob& request);

}  // namespace p2hp::datapool::rounds
