#include "datapool/server/ledger/jobs/commits.hpp"

#include "datapool/server/ledger/components/accounts.hpp"
#include "datapool/server/ledger/files/names.hpp"
#include "datapool/server/ledger/jobs/chains.hpp"
#include "datapool/server/ledger/jobs/checkpoints.hpp"
#include "datapool/server/ledger/jobs/grants.hpp"
#include "datapool/server/ledger/jobs/inputs.hpp"
#include "datapool/server/ledger/jobs/results.hpp"
#include "datapool/server/ledger/members/credit.hpp"
#include "datapool/server/ledger/members/exclusions.hpp"
#include "datapool/server/ledger/table/claims.hpp"
#include "fdtp/schema/outputs.hpp"
#include "fdtp/schema/task.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::datapool::commits {
namespace {

/// Tells those of a listed job's results that need it what their tasks were given. No worker's
/// word is taken for that.
void add_tasks(Books& books, const JobBook& job, wire::JobResults& batch) {
  std::multimap<TaskIndex, wire::Result*> wanting;
  RangeSet wanted;
  for (wire::Result& result : *batch.mutable_results()) {
    result.clear_task();
    result.clear_superseded();
    result.clear_replaces();
    if (!job.status().listed() || (result.files().empty() && result.failure().empty())) continue;
    wanting.emplace(result.index(), &result);
    wanted.add(result.index());
  }
  inputs::for_each(books, job, wanted, [&](const wire::Task& task) {
    while (const auto result = wanting.extract(task.index())) {
      result.mapped()->mutable_task()->set_input(task.input());
      *result.mapped()->mutable_task()->mutable_parameters() = task.parameters();
    }
  });
}

void keep_to_what_is_allowed(JobBook& job, wire::Result& result) {
  if (result.files().empty() && result.puts().empty()) return;
  if (result.failure().empty()) {
    if (const auto path = undeclared_output(job.outline(), result)) {
      result.set_failure("its worker sent the file " + in_quotes(*path) +
                         ", which is no declared output");
    }
    for (const wire::File& put : result.puts()) {
      if (allows(job.outline().may_put(), put.path())) continue;
      result.set_failure("it put " + in_quotes(put.path()) + ", which its job may not");
    }
  }
  if (result.failure().empty()) return;
  result.clear_files();
  result.clear_puts();
}

/// Returns the tasks whose results are refused. What the others have taken is added to `used`.
RangeSet record_results(Books& books, JobBook& job, const std::string& dispatcher,
                        wire::JobResults& batch, record::Tally& used) {
  const references::Account workers{job.status().owner(), job.id()};
  credit::Earnings earnings(books, job, batch);
  std::vector<int> acceptable;
  RangeSet offered;
  RangeSet refused;
  for (int position = 0; position < batch.results_size(); ++position) {
    const wire::Result& result = batch.results(position);
    const bool accepted = !earnings.is_by_excluded(position) &&
                          references::are_usable(books, workers, blobs_in(result)) &&
                          !claims::have_lapsed(books, job, dispatcher, result);
    (accepted ? offered : refused).add(result.index());
    if (accepted) acceptable.push_back(position);
  }
  RangeSet open = job.take_open(dispatcher, offered);
  const std::uint64_t enough =
      job.record().stop_after() > 0 ? job.record().stop_after() : UINT64_MAX;
  results::Recorder recorder(books, job);
  const bool has_claims = claims::job_has_any(books, job.id());
  for (const int position : acceptable) {
    wire::Result* const result = batch.mutable_results(position);
    if (!open.contains(result->index()) || job.status().succeeded() >= enough) continue;
    open.remove(result->index());
    keep_to_what_is_allowed(job, *result);
    if (has_claims) claims::conclude(books, job.id(), *result);
    result->clear_takes();
    result->set_from_trusted(earnings.is_from_trusted(position));  // whatever its worker has said
    for (const Blob& blob : blobs_in(*result))
      references::add_for_job(books, workers, job.id(), blob);
    for (const wire::File& put : result->puts()) names::put_for_task(books, workers.owner, put);
    result->failure().empty() ? used.set_tasks(used.tasks() + 1)
                              : used.set_failed(used.failed() + 1);
    used.set_core_micros(used.core_micros() + credit::core_micros_of(job, *result));
    const std::string* doubtful_author = earnings.add(position, *result);
    recorder.add(std::move(*result), doubtful_author);
  }
  recorder.flush();
  earnings.pay();
  job.give_back(open);
  if (job.status().succeeded() >= enough) job.end_early(wire::JobStatus::ENOUGH_RESULTS);
  return refused - offered;
}

}  // namespace

wire::Committed record(Books& books, const std::string& dispatcher, wire::Commit&& request) {
  grants::require_epoch(books, dispatcher, Epoch{request.epoch()});
  books.require_room();
  for (const std::string& liar : request.liars()) exclusions::exclude(books, liar);
  wire::Committed committed;
  for (wire::JobResults& batch : *request.mutable_jobs()) {
    std::optional<JobBook> job = JobBook::find_live(books, JobId{batch.job()});
    if (!job || job->status().held()) continue;
    for (const wire::Checkpoint& checkpoint : batch.checkpoints()) {
      checkpoints::store(books, *job, dispatcher, checkpoint);
    }
    add_tasks(books, *job, batch);
    record::Tally used;
    const RangeSet refused = record_results(books, *job, dispatcher, batch, used);
    if (!refused.empty()) *committed.add_refused() = job_tasks(job->id(), refused);
    chains::save(books, *job);
    accounts::charge(books, job->status(), used);
  }
  return committed;
}

}  // namespace p2hp::datapool::commits
