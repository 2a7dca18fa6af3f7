#pragma once

#include "datapool/server/ledger/components/management.pb.h"
#include "datapool/server/ledger/jobs/job_book.hpp"
#include "fdtp/schema/management.pb.h"

/// The shares and quotas of users and projects. A job counts for its user, and for its project.
namespace p2hp::datapool::accounts {

/// `Table::users` or `Table::projects`, and a name.
using Name = std::pair<Table, std::string>;

/// One that has no record has one share and no quota.
record::Account find(Books& books, const Name& name);

/// "the user ann"
std::string title_of(const Name& name);

/// Why no task of it may start; empty unless it has used up its core time.
std::string exhaustion_of(Books& books, const Name& name, const record::Account& account);

/// The project for a new job of the user: the one that it names, or else the user's first, or none.
std::string project_for(Books& books, const std::string& user, const std::string& named);

/// Throws if a quota forbids the job, which is new or about to be retried. It is counted against
/// the quotas of unfinished jobs if it `is_further` to those that there are.
void admit(Books& books, const wire::JobStatus& job, bool is_further);

/// For a job that has been saved with those results.
void charge(Books& books, const wire::JobStatus& job, const record::Tally& used);

/// Stops the jobs of accounts that have used up their core time, and lets all others go on.
void review(Books& books);

/// What a dispatcher is told: with the shares.
wire::JobTerms weighed_terms(Books& books, const JobBook& job);
/// Of those that have not ended.
wire::TermsOfJobs weighed_terms(Books& books, const std::set<JobId>& jobs);

}  // namespace p2hp::datapool::accounts
