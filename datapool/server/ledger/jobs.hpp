#pragma once

#include "datapool/server/ledger/books.hpp"
#include "datapool/server/ledger/references.hpp"
#include "fdtp/schema/jobs.pb.h"

/// What users do with their jobs.
namespace p2hp::datapool::jobs {

wire::JobStatus submit(Books& books, const Peer& user, const wire::SubmitJob& request);
void add_tasks(Books& books, const Peer& user, wire::AddTasks&& request);
wire::JobList list(Books& books, const Peer& user, JobId after);
wire::JobStatus cancel(Books& books, const Peer& user, JobId job);

/// The job is gone at once; `sweep_removed` erases its rows later. A job that is not there is fine.
void remove(Books& books, const Peer& user, JobId job);

/// Erases some rows of removed jobs, and says whether there may be more.
bool sweep_removed(Books& books);

/// Whose files a transfer is about. Throws if the sender has no right to the job that it names.
references::Account account_for(Books& books, const Peer& sender, const wire::Syn& syn);

}  // namespace p2hp::datapool::jobs
