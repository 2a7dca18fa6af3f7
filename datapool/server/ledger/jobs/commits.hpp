#pragma once

#include "datapool/server/ledger/jobs/job_book.hpp"

/// What dispatchers bring back from their workers.
namespace p2hp::datapool::commits {

/// Records each result whose task has none, so the first one counts and is never replaced. Only
/// then do its puts become named data. One with a file or put that its job does not allow is
/// recorded as a failure.
wire::Committed record(Books& books, const std::string& dispatcher, wire::Commit&& request);

}  // namespace p2hp::datapool::commits
