#pragma once

#include <p2hp/job_options.hpp>
#include <p2hp/result.hpp>

#include <atomic>
#include <deque>

#include "datapool/client/reorder_buffer.hpp"
#include "datapool/client/result_reader.hpp"
#include "datapool/client/withdrawals.hpp"
#include "sdk/main/workpile.hpp"

namespace p2hp::sdk {

/// The reading half of a job: each result once, in the chosen order, and none that a retry has
/// withdrawn. For one thread at a time, but any may ask for `position` and `is_done`.
class ResultStream {
 public:
  /// It tells the workpile what it learns of the job.
  ResultStream(std::shared_ptr<datapool::Session> session, const wire::JobStatus& job,
               Workpile& workpile, const JobOptions& options, std::uint64_t position);

  /// Empty if there are no more, or none by then.
  std::optional<Result> next(Instant limit);

  bool is_done() const { return is_done_; }

  /// As they finish, the cursor after the last result that was delivered; in order, the index.
  std::uint64_t position() const { return position_; }

  /// After a retry, which may have withdrawn results that were read ahead.
  void start_over();

 private:
  /// In order: of the first `cursor` recorded results, those below `index` have been delivered.
  struct Delivered {
    std::uint64_t cursor;
    TaskIndex index;
  };

  struct Ready {
    Result result;
    std::uint64_t position;
  };

  void read_again();
  bool finish();
  bool read_page(Instant limit);
  void sort_in(std::vector<wire::Result> page);
  void refuse_if_misled() const;
  void make_ready();
  Result convert(wire::Result& recorded, const fs::path& large_output) const;

  std::shared_ptr<datapool::Session> session_;
  JobId job_;
  Workpile& workpile_;
  Order order_;
  Withdrawn policy_;
  std::optional<datapool::ResultReader> reader_;
  std::uint64_t cursor_ = 0;  // after the reader's last page
  bool has_read_all_ = false;
  std::uint64_t superseded_;
  std::uint64_t redone_;
  datapool::Withdrawals withdrawals_;
  RangeSet owed_;  // subtasks whose delivered results are withdrawn, and not replaced yet
  std::vector<Delivered> earlier_rounds_;
  std::optional<datapool::ReorderBuffer> waiting_;
  std::vector<wire::Result> batch_;
  std::span<wire::Result> unfetched_;  // the end of `batch_`
  std::deque<Ready> ready_;
  std::atomic<std::uint64_t> position_;
  std::atomic<bool> is_done_ = false;
};

}  // namespace p2hp::sdk
