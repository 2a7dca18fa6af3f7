#pragma once

#include "datapool/server/ledger/components/events.hpp"
#include "datapool/server/ledger/jobs/job_book.hpp"

/// The events about jobs and process groups. A task that succeeds makes none.
namespace p2hp::datapool::job_events {

void tell_of_submission(Books& books, const JobBook& job);
void tell_of_removal(Books& books, const JobBook& job);

/// "job.KIND", with the text "job 7 (NAME) WHAT".
void tell(Books& books, const JobBook& job, const std::string& kind, const std::string& what,
          events::Details details = {});

/// For a job that is being saved: its failures, its end, or that it goes on after one.
void tell_of_changes(Books& books, JobBook& job, const JobBook::Changes& changes);

}  // namespace p2hp::datapool::job_events
