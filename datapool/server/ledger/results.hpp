#pragma once

#include "datapool/server/ledger/job_book.hpp"

/// A job's results, in the order in which they were recorded.
namespace p2hp::datapool::results {

/// Records the results of tasks that were taken from the job. A row is written when it is full, and
/// by `flush`.
class Recorder {
 public:
  Recorder(Books& books, JobBook& job) : books_(books), job_(job) {}

  /// The job must refer to its blobs.
  void add(wire::Result&& result);
  void flush();

 private:
  Books& books_;
  JobBook& job_;
  wire::JobResults row_;
  std::size_t bytes_ = 0;
  RangeSet tasks_;
  RangeSet failed_;
};

/// From the cursor on, as many as make one batch.
wire::ResultPage read(Books& books, const JobBook& job, std::uint64_t cursor);

wire::ResultPage find(Books& books, const Peer& user, const wire::FindResult& request);

/// Supersedes the job's failures, and returns their tasks.
RangeSet withdraw_failures(Books& books, JobBook& job);

}  // namespace p2hp::datapool::results
