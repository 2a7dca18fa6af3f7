#pragma once

#include <span>

#include "datapool/server/ledger/jobs/job_book.hpp"

/// Grants a job's tasks in the order of their deadlines, and expires what is past a hard one even
/// if no dispatcher holds it.
namespace p2hp::datapool::deadlines {

/// For tasks that have just become ungranted.
void note(Books& books, JobBook& job, std::span<const wire::Task> tasks);

/// Makes the tasks ungranted, and keeps their places in that order.
void give_back(Books& books, JobBook& job, const RangeSet& tasks);

/// Those without a deadline come last, lowest first.
RangeSet take_soonest(Books& books, JobBook& job, std::uint64_t count);

/// Its status, with how many tasks are due when.
wire::JobStatus report(Books& books, JobBook& job);

void set_alarm(Books& books, const JobBook& job);

/// Attends to the first alarms that are due.
void expire(Books& books);

}  // namespace p2hp::datapool::deadlines
