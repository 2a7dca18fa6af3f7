#include "datapool/server/ledger/tasks.hpp"

#include "datapool/server/ledger/grants.hpp"
#include "datapool/server/ledger/references.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool::tasks {
namespace {

constexpr std::size_t result_row_bytes = 256 * limits::kibibyte;

/// Returns the tasks whose results are refused.
RangeSet record(Books& books, JobBook& job, const std::string& dispatcher,
                wire::JobResults& batch) {
  const references::Account workers{job.status().owner(), job.id()};
  const auto is_whole = [&](const wire::Result& result) {
    return !result.has_large_output() ||
           references::is_usable(books, workers, from_wire(result.large_output()));
  };
  RangeSet offered;
  RangeSet refused;
  for (const wire::Result& result : batch.results()) {
    (is_whole(result) ? offered : refused).add(result.index());
  }
  RangeSet open = job.take_open(dispatcher, offered);

  wire::JobResults row;
  std::size_t row_bytes = 0;
  for (wire::Result& result : *batch.mutable_results()) {
    if (!open.contains(result.index()) || !is_whole(result)) continue;
    open.remove(result.index());
    if (result.has_large_output()) {
      references::add_for_job(books, workers, job.id(), from_wire(result.large_output()));
    }
    job.count(result);
    row_bytes += weight(result);
    *row.add_results() = std::move(result);
    if (row_bytes < result_row_bytes && !open.empty()) continue;
    books.records.put(Key(Table::results, job.id(), results_recorded(job.status())), row);
    row.Clear();
    row_bytes = 0;
  }
  job.save();
  return refused - offered;
}

}  // namespace

wire::JobDescription describe(Books& books, const JobBook& job) {
  wire::JobDescription description;
  description.set_job(number(job.id()));
  description.set_ticket(job.record().ticket());
  *description.mutable_spec() = *books.records.get<wire::JobSpec>(Key(Table::specs, job.id()));
  return description;
}

wire::Inputs read_inputs(Books& books, const JobBook& job, const RangeSet& wanted) {
  wire::Inputs inputs;
  inputs.set_job(number(job.id()));
  RangeSet missing = wanted & RangeSet{{0, job.status().tasks()}};
  std::size_t bytes = 0;
  for (bool found = true; found && !missing.empty() && bytes < limits::batch_bytes;) {
    found = false;
    const Key first_row(Table::inputs, job.id(), missing.lowest() + 1);
    books.records.scan<wire::Inputs>(Key(Table::inputs, job.id()), first_row,
                                     [&](auto, auto&& row) {
                                       for (wire::Task& task : *row.mutable_tasks()) {
                                         if (!missing.contains(task.index())) continue;
                                         missing.remove(task.index());
                                         bytes += weight(task);
                                         *inputs.add_tasks() = std::move(task);
                                         found = true;
                                       }
                                       return false;
                                     });
  }
  return inputs;
}

wire::Committed commit(Books& books, const std::string& dispatcher, wire::Commit&& request) {
  grants::require_epoch(books, dispatcher, Epoch{request.epoch()});
  books.require_room();
  wire::Committed committed;
  for (wire::JobResults& batch : *request.mutable_jobs()) {
    std::optional<JobBook> job = JobBook::find_live(books, JobId{batch.job()});
    if (!job) continue;
    const RangeSet refused = record(books, *job, dispatcher, batch);
    if (!refused.empty()) *committed.add_refused() = job_tasks(job->id(), refused);
  }
  return committed;
}

wire::ResultPage read_results(Books& books, const JobBook& job, std::uint64_t cursor) {
  wire::ResultPage page;
  *page.mutable_status() = job.status();
  if (cursor >= results_recorded(job.status())) return page;
  std::size_t bytes = 0;
  books.records.scan<wire::JobResults>(
      Key(Table::results, job.id()), Key(Table::results, job.id(), cursor + 1),
      [&](std::string_view end, wire::JobResults&& row) {
        std::uint64_t position = read_big_endian<8>(end) - row.results_size();
        for (wire::Result& result : *row.mutable_results()) {
          if (position++ < cursor) continue;
          bytes += weight(result);
          *page.add_results() = std::move(result);
        }
        return bytes < limits::batch_bytes;
      });
  return page;
}

}  // namespace p2hp::datapool::tasks
