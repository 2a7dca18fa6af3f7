#pragma once

#include "datapool/server/ledger/job_book.hpp"

/// `p2hp retry`: another round for the tasks that have not succeeded.
namespace p2hp::datapool::rounds {

wire::Retried retry(Books& books, const Peer& user, const wire::RetryJob& request);

}  // namespace p2hp::datapool::rounds
