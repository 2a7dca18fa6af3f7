#pragma once

#include "dispatcher/roster.hpp"

/// Puts into force that a job is on hold, or a worker out of service. What runs goes on, unless the
/// worker is offline; what is only queued on a worker comes back.
namespace p2hp::dispatcher::withholding {

/// For a worker that has attached, or whose standing has been read.
void follow_standing(Roster& roster, Worker& worker, Outbox& out);

/// Takes over what may change of a described job's terms: priority, rank, shares and hold.
void follow_terms(Roster& roster, Job& job, const wire::JobTerms& terms, Outbox& out);

}  // namespace p2hp::dispatcher::withholding
