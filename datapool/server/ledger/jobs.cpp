#include "datapool/server/ledger/jobs.hpp"

#include <fmt/format.h>

#include "datapool/server/ledger/job_book.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool::jobs {
namespace {

constexpr int jobs_per_page = 500;
constexpr std::size_t rows_per_sweep = 200;

/// The database logs what it erases, and a sweep must fit on a disk that is full.
constexpr std::size_t bytes_per_sweep = 128 * limits::kibibyte;

/// A dispatcher that wants one task's input has the whole row read.
constexpr std::size_t input_row_bytes = 64 * limits::kibibyte;

record::Job new_record(Books& books, const Peer& user, const wire::SubmitJob& request) {
  record::Pool pool = books.pool();
  pool.set_last_job(pool.last_job() + 1);
  books.save(pool);

  const wire::JobSpec& spec = request.spec();
  record::Job job;
  job.set_key(request.key());
  job.set_ticket(books.host.make_secret());
  *job.mutable_ungranted() = to_wire(RangeSet{{0, initial_tasks(spec)}});
  wire::JobStatus& status = *job.mutable_status();
  status.set_id(pool.last_job());
  status.set_name(spec.name());
  status.set_owner(user.name);
  status.set_state(spec.warm() ? wire::JobStatus::OPEN : wire::JobStatus::CLOSED);
  status.set_tasks(initial_tasks(spec));
  status.set_submitted(books.seconds_since_1970());
  *status.mutable_array() = spec.array();
  status.set_detached(spec.detached());
  status.set_warm(spec.warm());
  return job;
}

void require_open(const JobBook& job) {
  if (job.status().state() == wire::JobStatus::OPEN) return;
  const bool cancelled = job.status().state() == wire::JobStatus::CANCELLED;
  throw Error(cancelled ? ErrorCode::failed : ErrorCode::invalid,
              fmt::format("job {} {}", number(job.id()),
                          cancelled ? "was cancelled" : "is closed and takes no more tasks"));
}

void check_next_task(const JobBook& job, const wire::Task& task) {
  require_open(job);
  if (task.index() != job.status().tasks()) {
    throw Error(ErrorCode::invalid,
                fmt::format("job {} has {} tasks, so task {} cannot be next", number(job.id()),
                            job.status().tasks(), task.index()));
  }
  if (task.index() >= limits::tasks_per_job || task.input().size() > limits::inline_value ||
      task.large_input().size() > limits::subtask_value) {
    throw Error(ErrorCode::invalid, "a task is past the limits of a job");
  }
}

}  // namespace

wire::JobStatus submit(Books& books, const Peer& user, const wire::SubmitJob& request) {
  if (request.key().empty() || request.key().size() > limits::name_bytes) {
    throw Error(ErrorCode::invalid, "a job needs a key of its submitter's making");
  }
  const Key key(Table::job_keys, user.name, request.key());
  if (const auto repeated = books.records.get<record::Number>(key)) {
    return JobBook::open(books, JobId{repeated->value()}, user).status();
  }
  books.require_room();

  JobBook job(books, new_record(books, user, request));
  for (const wire::File& file : request.spec().files()) {
    if (file.kind() == wire::File::FOLDER) continue;
    references::add_for_job(books, {user.name}, job.id(), from_wire(file.blob()));
  }
  record::Number id;
  id.set_value(number(job.id()));
  books.records.put(key, id);
  books.records.put(Key(Table::specs, job.id()), request.spec());
  books.records.mark(Key(Table::live_jobs, job.id()));
  job.save();
  return job.status();
}

void add_tasks(Books& books, const Peer& user, wire::AddTasks&& request) {
  JobBook job = JobBook::open(books, JobId{request.job()}, user);
  const TaskIndex first = job.status().tasks();
  wire::Inputs row;
  std::size_t row_bytes = 0;
  for (wire::Task& task : *request.mutable_tasks()) {
    if (task.index() < first) continue;
    check_next_task(job, task);
    if (task.index() == first) books.require_room();
    if (task.has_large_input()) {
      references::add_for_job(books, {job.status().owner()}, job.id(),
                              from_wire(task.large_input()));
    }
    job.status().set_tasks(task.index() + 1);
    const bool last = &task == &*request.tasks().rbegin();
    row_bytes += weight(task);
    *row.add_tasks() = std::move(task);
    if (row_bytes < input_row_bytes && !last) continue;
    books.records.put(Key(Table::inputs, job.id(), job.status().tasks()), row);
    row.Clear();
    row_bytes = 0;
  }
  if (row_bytes > 0) throw Error(ErrorCode::invalid, "the tasks are not in order");
  job.give_back({{first, job.status().tasks()}});
  if (request.close() && job.status().state() == wire::JobStatus::OPEN) {
    job.status().set_state(wire::JobStatus::CLOSED);
  }
  job.save();
}

wire::JobList list(Books& books, const Peer& user, JobId after) {
  wire::JobList page;
  books.records.scan<record::Job>(
      Key(Table::jobs), Key(Table::jobs, after), [&](std::string_view, record::Job&& job) {
        const bool visible = user.role == wire::OWNER || job.status().owner() == user.name;
        if (visible && JobId{job.status().id()} != after) {
          *page.add_jobs() = std::move(*job.mutable_status());
        }
        return page.jobs_size() < jobs_per_page;
      });
  return page;
}

wire::JobStatus cancel(Books& books, const Peer& user, JobId job) {
  JobBook book = JobBook::open(books, job, user);
  book.cancel();
  book.save();
  return book.status();
}

void remove(Books& books, const Peer& user, JobId job) {
  if (!JobBook::find(books, job)) return;
  JobBook book = JobBook::open(books, job, user);
  book.cancel();
  book.save();
  books.records.erase(Key(Table::job_keys, book.status().owner(), book.record().key()));
  books.records.erase(Key(Table::jobs, job));
  books.records.erase(Key(Table::specs, job));
  books.records.put(Key(Table::removed_jobs, job), book.status());
  books.needs_sweeping = true;
}

bool sweep_removed(Books& books) {
  const std::vector<std::string> removed = books.records.keys(Key(Table::removed_jobs), 1);
  if (removed.empty()) return false;
  const JobId job = job_in(removed[0]);
  const std::string owner = books.records.get<wire::JobStatus>(removed[0])->owner();
  for (const Table table : {Table::job_blobs, Table::inputs, Table::results}) {
    const auto keys = books.records.keys(Key(table, job), rows_per_sweep, bytes_per_sweep);
    for (const std::string& key : keys) {
      books.records.erase(key);
      if (table != Table::job_blobs) continue;
      const Digest digest = Digest::from_bytes(key.substr(key.size() - Digest::size));
      references::drop_for_job(books, owner, job, digest);
    }
    if (!keys.empty()) return true;
  }
  references::release_pins(books, job);
  books.records.erase(removed[0]);
  return true;
}

references::Account account_for(Books& books, const Peer& sender, const wire::Syn& syn) {
  const JobId job{syn.job()};
  if (is_user(sender.role)) {
    if (syn.job() == 0) return {sender.name};
    return {JobBook::open(books, job, sender).status().owner()};
  }
  const std::optional<JobBook> book = JobBook::find_live(books, job);
  // Digests are compared, so that the time taken says nothing about the ticket.
  if (sender.role != wire::WORKER || !book ||
      Digest::of(book->record().ticket()) != Digest::of(syn.ticket())) {
    throw Error(ErrorCode::denied, fmt::format("job {} has ended, or was not given to this {}",
                                               syn.job(), role_name(sender.role)));
  }
  return {book->status().owner(), job};
}

}  // namespace p2hp::datapool::jobs
