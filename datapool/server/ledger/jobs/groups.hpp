#pragma once

#include "datapool/server/ledger/handlers.hpp"
#include "datapool/server/ledger/jobs/job_book.hpp"

/// The jobs that are process groups. A task of one is granted once: it never becomes ungranted
/// again, and one that no domain can be said to have gets a failure.
namespace p2hp::datapool::groups {

/// For a job that is being submitted. Throws if its user may not start it.
void admit(Books& books, const Peer& user, const wire::JobSpec& spec, record::Job& job);

/// For the monitor's `GrantGroup`.
Handlers handlers();

/// The tasks have been taken from a dispatcher that is gone. The caller saves the job.
void lose(Books& books, JobBook& job, const RangeSet& tasks);

/// Adds a signal to those that the group's processes get. The key tells a repeat.
void signal(Books& books, JobBook& job, int signal, const std::string& key);

std::vector<JobId> all(Books& books);

/// Has a group that has ended removed in time, unless it is reaped first. Call it before saving.
void note_end(Books& books, JobBook& job);
/// After a restart.
void set_alarms(Books& books);
/// For the alarm of any job that is not live.
void remove_if_due(Books& books, JobId job);

}  // namespace p2hp::datapool::groups
