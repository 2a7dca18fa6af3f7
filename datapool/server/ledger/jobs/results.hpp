#pragma once

#include "datapool/server/ledger/jobs/job_book.hpp"

/// A job's results, in the order in which they were recorded.
namespace p2hp::datapool::results {

/// Records the results of tasks that were taken from the job. A row is written when it is full, and
/// by `flush`.
class Recorder {
 public:
  Recorder(Books& books, JobBook& job) : books_(books), job_(job) {}

  /// The job must refer to its blobs. `doubtful_author` is the worker that made it, if it is
  /// unchecked and is to be withdrawn should that worker be caught lying.
  void add(wire::Result&& result, const std::string* doubtful_author = nullptr);
  void flush();

 private:
  Books& books_;
  JobBook& job_;
  wire::JobResults row_;
  std::size_t bytes_ = 0;
  RangeSet tasks_;
  RangeSet failed_;
  std::map<std::string, std::pair<RangeSet, std::uint64_t>> authors_;  // with their core time
};

/// From the cursor on, as many as make one batch.
wire::ResultPage read(Books& books, const JobBook& job, std::uint64_t cursor);

wire::ResultPage find(Books& books, const Peer& user, const wire::FindResult& request);

/// The results before the cursor have left the Datapool, or may have.
void note_delivery(Books& books, JobBook& job, std::uint64_t cursor);

/// Supersedes the job's failures, and returns their tasks.
RangeSet withdraw_failures(Books& books, JobBook& job);

}  // namespace p2hp::datapool::results
