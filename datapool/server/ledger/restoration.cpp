#include "datapool/server/ledger/restoration.hpp"

#include <algorithm>

#include "datapool/server/ledger/components/events.hpp"
#include "datapool/server/ledger/jobs/chains.hpp"
#include "datapool/server/ledger/jobs/grants.hpp"
#include "datapool/server/ledger/jobs/job_book.hpp"
#include "datapool/server/ledger/members/exclusions.hpp"
#include "datapool/server/ledger/members/members.hpp"
#include "fdtp/schema/job_spec.hpp"

namespace p2hp::datapool::restoration {
namespace {

/// For a clock that is behind.
constexpr std::uint64_t least_skipped_jobs = 1'000'000;

/// One id for each millisecond, so that two restores of one backup do not share ids either.
void skip_job_ids(record::Pool& pool, std::chrono::milliseconds age, JobId known_last) {
  const std::uint64_t skipped = least_skipped_jobs + std::max<std::int64_t>(age.count(), 0);
  pool.set_last_job(std::max(pool.last_job() + skipped, number(known_last)));
}

/// False if the job cannot go on.
bool restart_job(Books& books, JobId id) {
  record::Job stored = JobBook::find(books, id)->record();
  stored.set_ticket(books.host.make_secret());
  if (!stored.has_restored_results()) {
    stored.set_restored_results(results_recorded(stored.status()));
  }
  JobBook job(books, stored);
  for (const auto& [dispatcher, count] : stored.granted()) {
    job.give_back(job.take_granted(dispatcher, RangeSet(job.grant_of(dispatcher))));
  }
  // Its main task will not repeat the tasks, or the closing, that were acknowledged since.
  // A group's processes may have run since, and must not again.
  if ((job.status().state() == wire::JobStatus::OPEN && !job.record().filled_by_feed()) ||
      job.status().group()) {
    job.end_early(wire::JobStatus::BY_USER);
  }
  chains::save(books, job);
  return job.status().state() != wire::JobStatus::CANCELLED;
}

}  // namespace

LaterFacts later_facts(Books& books) {
  return {books.records.all<record::Member>(Table::members), members::revoked_names(books),
          books.records.names(Table::excluded), JobId{books.pool().last_job()}};
}

Outcome restart(Books& books, std::chrono::milliseconds age, const LaterFacts& later) {
  grants::begin_incarnation(books);
  record::Pool pool = books.pool();
  pool.set_restored(true);
  skip_job_ids(pool, age, later.last_job);
  books.save(pool);
  events::restart(books, age);

  for (const Table table : {Table::dispatchers, Table::pins, Table::invitations, Table::joins,
                            Table::access_tokens, Table::attached, Table::domains_of}) {
    for (const std::string& key : books.records.keys(Key(table))) books.records.erase(key);
  }
  for (const record::Member& member : later.members) {
    books.records.put(Key(Table::members, member.name()), member);
    if (members::is_temporary(member)) books.records.mark(Key(Table::temporary, member.name()));
  }
  for (const std::string& name : later.revoked) books.records.mark(Key(Table::revoked, name));
  for (const std::string& liar : later.excluded) exclusions::exclude(books, liar);

  Outcome outcome{books.records.all<wire::Member>(Table::members), members::revoked_names(books)};
  std::erase_if(outcome.members, [&](const wire::Member& member) {
    return members::is_revoked(books, member.name());
  });
  std::erase_if(outcome.revoked, [&](const std::string& name) {
    return members::is_temporary(members::find(books, name));
  });
  for (const JobId job : JobBook::live_jobs(books)) {
    if (!restart_job(books, job)) outcome.cancelled.push_back(job);
  }
  return outcome;
}

}  // namespace p2hp::datapool::restoration
