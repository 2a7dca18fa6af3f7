#pragma once

#include "datapool/server/ledger/files/references.hpp"
#include "datapool/server/ledger/jobs/job_book.hpp"
#include "fdtp/schema/jobs.pb.h"

/// What users do with their jobs.
namespace p2hp::datapool::jobs {

wire::JobStatus submit(Books& books, const Peer& user, const wire::SubmitJob& request);
wire::JobList list(Books& books, const Peer& user, JobId after);
wire::JobSpec spec_with_files(Books& books, JobBook& job);
wire::JobDescription describe(Books& books, JobBook& job);

/// These two concern every step of the job's chain.
wire::JobStatus cancel(Books& books, const Peer& user, JobId job);

/// The job is gone at once; `sweep_removed` erases its rows later. A job that is not there is fine.
void remove(Books& books, const Peer& user, JobId job);

/// Erases some rows of removed jobs, and says whether there may be more.
bool sweep_removed(Books& books);

/// Whose files a transfer is about. Throws if the sender has no right to the job that it names.
references::Account account_for(Books& books, const Peer& sender, const wire::Syn& syn);

}  // namespace p2hp::datapool::jobs
