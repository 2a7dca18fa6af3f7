#include "datapool/server/ledger/jobs/jobs.hpp"

#include <fmt/format.h>

#include "datapool/server/ledger/components/accounts.hpp"
#include "datapool/server/ledger/components/job_events.hpp"
#include "datapool/server/ledger/jobs/chains.hpp"
#include "datapool/server/ledger/jobs/checkpoints.hpp"
#include "datapool/server/ledger/jobs/deadlines.hpp"
#include "datapool/server/ledger/jobs/groups.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/schema/listing.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool::jobs {
namespace {

constexpr int jobs_per_page = 500;
constexpr std::size_t rows_per_sweep = 200;

/// The database logs what it erases, and a sweep must fit on a disk that is full.
constexpr std::size_t bytes_per_sweep = 128 * limits::kibibyte;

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
  status.set_project(accounts::project_for(books, user.name, spec.project()));
  status.set_state(has_inputs(spec) ? wire::JobStatus::OPEN : wire::JobStatus::CLOSED);
  status.set_tasks(initial_tasks(spec));
  status.set_submitted(books.seconds_since_1970());
  *status.mutable_array() = spec.array();
  status.set_detached(spec.detached());
  status.set_warm(spec.warm());
  status.set_listed(spec.listed());
  status.set_priority(spec.priority());
  if (spec.has_deadline()) *status.mutable_deadline() = spec.deadline();
  *job.mutable_terms()->mutable_needs() = spec.needs();
  if (spec.has_checking()) *job.mutable_terms()->mutable_checking() = spec.checking();
  job.set_stop_after(spec.stop_after());
  if (spec.has_group()) groups::admit(books, user, spec, job);
  return job;
}

void refer_to(Books& books, JobBook& job, const Files& files) {
  wire::JobTerms& terms = *job.record().mutable_terms();
  std::set<Blob> blobs;
  for (const wire::File& file : files) {
    if (!has_content(file)) continue;
    blobs.insert(from_wire(stored_blob(file)));
    terms.set_shared_bytes(terms.shared_bytes() + file.blob().size());
  }
  for (const Blob& blob : blobs)
    references::add_for_job(books, {job.status().owner()}, job.id(), blob);
}

/// The files are kept apart, since they may be many and most readers need none.
void store_spec(Books& books, JobBook& job, wire::JobSpec spec) {
  spec.clear_fed_files();
  wire::JobSpec files;
  *files.mutable_software() = spec.software();
  files.mutable_files()->Swap(spec.mutable_files());
  for (wire::SoftwareFolder& folder : *spec.mutable_software()) folder.clear_files();
  refer_to(books, job, files.files());
  for (const wire::SoftwareFolder& folder : files.software()) refer_to(books, job, folder.files());
  books.records.put(Key(Table::specs, job.id()), spec);
  books.records.put(Key(Table::job_files, job.id()), files);
}

/// What a removed job's row referred to.
void drop_references(Books& books, const std::string& owner, Table table, const std::string& key) {
  const JobId job = job_in(key);
  if (table == Table::checkpoints) {
    checkpoints::drop(books, owner, job, last_number_in(key));
  } else if (table == Table::job_blobs) {
    const Digest digest = Digest::from_bytes(key.substr(key.size() - Digest::size));
    references::drop_for_job(books, owner, job, digest);
  }
}

}  // namespace

wire::JobStatus submit(Books& books, const Peer& user, const wire::SubmitJob& request) {
  if (request.key().empty() || request.key().size() > limits::name_bytes) {
    throw Error(ErrorCode::invalid, "a job needs a key of its submitter's making");
  }
  const Key key(Table::job_keys, user.name, request.key());
  if (const auto repeated = books.records.get<record::Number>(key)) {
    return JobBook::open(books, JobId{repeated->value()}, user).report();
  }
  books.require_room();

  JobBook job(books, new_record(books, user, request));
  if (!request.spec().group().diagnostic()) {
    // A step that waits for another is part of a job that counts already.
    accounts::admit(books, job.status(),
                    !JobBook::find_live(books, JobId{request.spec().previous()}));
  }
  job_events::tell_of_submission(books, job);
  store_spec(books, job, request.spec());
  record::Number id;
  id.set_value(number(job.id()));
  books.records.put(key, id);
  books.records.mark(Key(Table::live_jobs, job.id()));
  deadlines::set_alarm(books, job);
  chains::save_as_next_step(books, job);
  return JobBook::find(books, job.id())->report();
}

wire::JobSpec spec_with_files(Books& books, JobBook& job) {
  wire::JobSpec spec = job.outline();
  if (const auto files = books.records.get<wire::JobSpec>(Key(Table::job_files, job.id()))) {
    spec.clear_software();
    spec.MergeFrom(*files);
  }
  return spec;
}

wire::JobDescription describe(Books& books, JobBook& job) {
  wire::JobDescription description;
  description.set_job(number(job.id()));
  description.set_ticket(job.record().ticket());
  *description.mutable_spec() = spec_with_files(books, job);
  *description.mutable_terms() = accounts::weighed_terms(books, job);
  return description;
}

wire::JobList list(Books& books, const Peer& user, JobId after) {
  wire::JobList page;
  books.records.scan<record::Job>(
      Key(Table::jobs), Key(Table::jobs, after), [&](std::string_view, record::Job&& job) {
        const bool visible = has_access(user, job.status().owner());
        if (visible && !job.status().group() && JobId{job.status().id()} != after) {
          job.mutable_status()->set_clock(books.clock);
          *page.add_jobs() = std::move(*job.mutable_status());
        }
        return page.jobs_size() < jobs_per_page;
      });
  return page;
}

wire::JobStatus cancel(Books& books, const Peer& user, JobId job) {
  for (JobBook& step : chains::steps_of(books, JobBook::open(books, job, user))) {
    step.end_early(wire::JobStatus::BY_USER);
    step.save();
  }
  return JobBook::find(books, job)->report();
}

void remove(Books& books, const Peer& user, JobId job) {
  if (!JobBook::find(books, job)) return;
  cancel(books, user, job);
  for (const JobBook& step : chains::steps_of(books, *JobBook::find(books, job))) {
    books.records.erase(Key(Table::job_keys, step.status().owner(), step.record().key()));
    for (const Table table : {Table::jobs, Table::specs, Table::process_groups})
      books.records.erase(Key(table, step.id()));
    books.records.erase(Key(Table::doubted_jobs, step.status().owner(), step.id()));
    books.alarms.clear(step.id());
    job_events::tell_of_removal(books, step);
    books.records.put(Key(Table::removed_jobs, step.id()), step.status());
  }
  books.needs_sweeping = true;
}

bool sweep_removed(Books& books) {
  const std::vector<std::string> removed = books.records.keys(Key(Table::removed_jobs), 1);
  if (removed.empty()) return false;
  const JobId job = job_in(removed[0]);
  const std::string owner = books.records.get<wire::JobStatus>(removed[0])->owner();
  for (const Table table :
       {Table::job_blobs, Table::checkpoints, Table::job_files, Table::inputs, Table::results,
        Table::result_rows, Table::authors, Table::withdrawn, Table::redone, Table::failures,
        Table::urgent, Table::dues, Table::expiries}) {
    const auto keys = books.records.keys(Key(table, job), rows_per_sweep, bytes_per_sweep);
    for (const std::string& key : keys) {
      drop_references(books, owner, table, key);
      books.records.erase(key);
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
  return {JobBook::open_by_ticket(books, job, sender, syn.ticket()).status().owner(), job};
}

}  // namespace p2hp::datapool::jobs
