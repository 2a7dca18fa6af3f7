#pragma once

#include <optional>

#include "datapool/server/ledger/job_book.hpp"

/// Tasks' inputs on their way out, and their results on the way in.
namespace p2hp::datapool::tasks {

wire::JobDescription describe(Books& books, const JobBook& job);
wire::Inputs read_inputs(Books& books, const JobBook& job, const RangeSet& wanted);

/// Records each result whose task has none, so the first one counts and is never replaced.
wire::Committed commit(Books& books, const std::string& dispatcher, wire::Commit&& request);

/// The results from the cursor on, as many as make one batch.
wire::ResultPage read_results(Books& books, const JobBook& job, std::uint64_t cursor);

}  // namespace p2hp::datapool::tasks
