#include "datapool/server/ledger/members/exclusions.hpp"

#include <algorithm>

#include "datapool/server/ledger/components/events.hpp"
#include "datapool/server/ledger/jobs/rounds.hpp"
#include "datapool/server/ledger/members/credit.hpp"
#include "datapool/server/ledger/members/members.hpp"
#include "fdtp/schema/job_spec.hpp"

namespace p2hp::datapool::exclusions {
namespace {

constexpr int most_liars_named = 10;

struct Withdrawn {
  RangeSet tasks;
  std::uint64_t delivered = 0;
};

Withdrawn withdraw(Books& books, const JobBook& job, const std::string& liar) {
  Withdrawn all;
  for (const std::string& key : books.records.keys(Key(Table::authors, job.id(), liar))) {
    const record::Authorship work = *books.records.get<record::Authorship>(key);
    const std::uint64_t row_end = last_number_in(key);
    RangeSet tasks = from_wire(work.tasks());
    all.tasks.add(tasks);
    // Results are read in whole rows.
    if (row_end <= job.record().read_cursor()) all.delivered += tasks.size();
    credit::take_back(books, liar, job.status().owner(), tasks.size(), work.core_micros());
    tasks.for_each([&](TaskIndex task) { books.records.mark(Key(Table::redone, job.id(), task)); });
    const Key row(Table::withdrawn, job.id(), row_end);
    tasks.add(books.records.get_tasks(row));
    books.records.put(row, to_wire(tasks));
    books.records.erase(key);
  }
  return all;
}

void blame(Books& books, JobBook& job, const std::string& liar, std::uint64_t delivered) {
  wire::JobStatus& status = job.status();
  if (status.liars_size() < most_liars_named && std::ranges::count(status.liars(), liar) == 0) {
    status.add_liars(liar);
  }
  status.set_redone_after_delivery(status.redone_after_delivery() + delivered);
  if (delivered > 0) {
    status.set_in_doubt(true);
    books.records.mark(Key(Table::doubted_jobs, status.owner(), job.id()));
  }
  job.save();
}

void redo(Books& books, JobId id, const std::string& liar) {
  JobBook job = *JobBook::find(books, id);
  const auto [tasks, delivered] = withdraw(books, job, liar);
  if (tasks.empty()) return;
  wire::JobStatus& status = job.status();
  const bool was_stopped = status.state() == wire::JobStatus::CANCELLED && !has_succeeded(status);
  status.set_succeeded(status.succeeded() - tasks.size());
  status.set_superseded(status.superseded() + tasks.size());
  status.set_redone(status.redone() + tasks.size());
  if (was_stopped) {
    job.give_back(tasks);
  } else {
    job.record().set_was_open(false);  // it has had enough results once, so nobody adds tasks
    rounds::begin(books, job, tasks);
  }
  blame(books, job, liar, delivered);
  // Later steps that have started are not run again, but say that their inputs are in doubt.
  for (std::uint64_t next = status.feeds() ? status.next() : 0; next != 0;) {
    JobBook step = *JobBook::find(books, JobId{next});
    if (step.status().held()) break;
    blame(books, step, liar, tasks.size());
    next = step.status().next();
  }
}

}  // namespace

void exclude(Books& books, const std::string& worker) {
  check_member_name(worker);
  const Key key(Table::excluded, worker);
  if (books.records.has(key) || members::find(books, worker).trust() == wire::TRUSTED) return;
  books.records.mark(key);
  books.directory_changed = true;
  credit::forget_trust(books, worker);
  events::append_for_workers(books, "node.excluded", {worker},
                             "excluded, since its results differed from other PCs'");
  for (const std::string& job : books.records.keys(Key(Table::jobs)))
    redo(books, job_in(job), worker);
}

bool lift(Books& books, const std::string& worker) {
  const Key key(Table::excluded, worker);
  if (!books.records.has(key)) return false;
  books.records.erase(key);
  books.directory_changed = true;
  return true;
}

std::vector<JobId> doubted_jobs(Books& books, const std::string& user) {
  constexpr std::size_t most = 100;
  std::vector<JobId> jobs;
  for (const std::string& key : books.records.keys(Key(Table::doubted_jobs, user), most)) {
    jobs.push_back(JobId{last_number_in(key)});
  }
  return jobs;
}

void end_doubt(Books& books, JobBook& job, const Peer& reader) {
  if (job.status().owner() != reader.name) return;
  const Key key(Table::doubted_jobs, reader.name, job.id());
  if (job.status().redone_after_delivery() == 0 || !books.records.has(key)) return;
  books.records.erase(key);
  job.status().set_in_doubt(false);
  job.save();
}

}  // namespace p2hp::datapool::exclusions
