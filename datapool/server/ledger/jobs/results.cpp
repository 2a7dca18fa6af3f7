#include "datapool/server/ledger/jobs/results.hpp"

#include "datapool/server/ledger/counters.hpp"
#include "datapool/server/ledger/jobs/checkpoints.hpp"
#include "datapool/server/ledger/members/credit.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool::results {
namespace {

constexpr std::size_t row_bytes = 256 * limits::kibibyte;

/// Finding one task's result reads at most one small record for each task of its block.
constexpr std::uint64_t tasks_per_block = 4096;

/// Knows which results of one row have been withdrawn.
class Withdrawals {
 public:
  Withdrawals(Books& books, const JobBook& job, std::uint64_t row_end)
      : of_failures_(row_end <= job.record().round().first_cursor()),
        of_lies_(job.status().redone() == 0
                     ? RangeSet()
                     : books.records.get_tasks(Key(Table::withdrawn, job.id(), row_end))) {}

  bool has(const wire::Result& result) const {
    return result.failure().empty() ? of_lies_.contains(result.index()) : of_failures_;
  }

 private:
  bool of_failures_;  // a round begins between two rows
  RangeSet of_lies_;
};

}  // namespace

void Recorder::add(wire::Result&& result, const std::string* doubtful_author) {
  if (job_.status().redone() > 0) {
    const Key redone(Table::redone, job_.id(), result.index());
    result.set_replaces(books_.records.has(redone));
  }
  if (doubtful_author != nullptr && !job_.status().group()) {
    auto& [tasks, core_micros] = authors_[*doubtful_author];
    tasks.add(result.index());
    core_micros += credit::core_micros_of(job_, result);
  }
  // A retry may go on from the checkpoint, unless that may itself be what made the task fail.
  const bool was_cut_short =
      result.cause() == wire::Result::OUT_OF_TIME || result.cause() == wire::Result::EXPIRED;
  if (job_.record().has_checkpoints() && !was_cut_short) {
    checkpoints::drop(books_, job_.status().owner(), job_.id(), result.index());
  }
  job_.count(result);
  tasks_.add(result.index());
  if (!result.failure().empty()) failed_.add(result.index());
  bytes_ += weight(result);
  *row_.add_results() = std::move(result);
  if (bytes_ >= row_bytes) flush();
}

void Recorder::flush() {
  if (tasks_.empty()) return;
  const std::uint64_t end = results_recorded(job_.status());
  Records& records = books_.records;
  records.put(Key(Table::results, job_.id(), end), row_);
  if (!failed_.empty()) records.put(Key(Table::failures, job_.id(), end), to_wire(failed_));
  if (!job_.status().group()) {
    counters::count_results(books_, job_.status().owner(), tasks_.size() - failed_.size(),
                            failed_.size());
  }
  while (!tasks_.empty()) {
    const std::uint64_t block = tasks_.lowest() / tasks_per_block;
    records.put(Key(Table::result_rows, job_.id(), block, end),
                to_wire(tasks_.take({{0, (block + 1) * tasks_per_block}})));
  }
  for (const auto& [worker, work] : std::exchange(authors_, {})) {
    record::Authorship authorship;
    *authorship.mutable_tasks() = to_wire(work.first);
    authorship.set_core_micros(work.second);
    records.put(Key(Table::authors, job_.id(), worker, end), authorship);
    if (!job_.record().has_read_cursor()) job_.record().set_read_cursor(0);
  }
  row_.Clear();
  bytes_ = 0;
  failed_ = {};
}

wire::ResultPage read(Books& books, const JobBook& job, std::uint64_t cursor) {
  wire::ResultPage page;
  *page.mutable_status() = job.report();
  if (cursor >= results_recorded(job.status())) return page;
  std::size_t bytes = 0;
  const auto add_row = [&](std::string_view end, wire::JobResults&& row) {
    const Withdrawals withdrawals(books, job, read_big_endian<8>(end));
    std::uint64_t position = read_big_endian<8>(end) - row.results_size();
    for (wire::Result& result : *row.mutable_results()) {
      if (position++ < cursor) continue;
      bytes += weight(result);
      wire::Result& sent = *page.add_results();
      if (withdrawals.has(result)) {
        sent.set_index(result.index());
        sent.set_superseded(true);
      } else {
        sent = std::move(result);
      }
    }
    return bytes < limits::batch_bytes;
  };
  books.records.scan<wire::JobResults>(Key(Table::results, job.id()),
                                       Key(Table::results, job.id(), cursor + 1), add_row);
  return page;
}

wire::ResultPage find(Books& books, const Peer& user, const wire::FindResult& request) {
  JobBook job = JobBook::open(books, JobId{request.job()}, user);
  wire::ResultPage page;
  *page.mutable_status() = job.report();
  std::uint64_t end = 0;
  const Key block(Table::result_rows, job.id(), request.index() / tasks_per_block);
  books.records.scan<wire::Ranges>(block, block, [&](std::string_view cursor, const auto& tasks) {
    if (from_wire(tasks).contains(request.index())) end = read_big_endian<8>(cursor);
    return true;
  });
  const auto row = books.records.get<wire::JobResults>(Key(Table::results, job.id(), end));
  if (!row) return page;
  const Withdrawals withdrawals(books, job, end);
  for (const wire::Result& result : row->results()) {
    if (result.index() == request.index() && !withdrawals.has(result)) *page.add_results() = result;
  }
  note_delivery(books, job, end);
  return page;
}

void note_delivery(Books& books, JobBook& job, std::uint64_t cursor) {
  record::Job& record = job.record();
  if (!record.has_read_cursor() || cursor <= record.read_cursor() || books.host.room() == 0) return;
  record.set_read_cursor(cursor);
  books.records.put(Key(Table::jobs, job.id()), record);  // nobody needs to hear of this
}

RangeSet withdraw_failures(Books& books, JobBook& job) {
  RangeSet failed;
  for (const std::string& key : books.records.keys(Key(Table::failures, job.id()))) {
    failed.add(books.records.get_tasks(key));
    books.records.erase(key);
  }
  wire::JobStatus& status = job.status();
  status.set_superseded(status.superseded() + failed.size());
  status.set_failed(status.failed() - failed.size());
  status.clear_expired();
  job.record().mutable_round()->set_first_cursor(results_recorded(status));
  return failed;
}

}  // namespace p2hp::datapool::results
