#pragma once

#include "apps/p2hp/follow/shortfall.hpp"
#include "apps/p2hp/follow/wording.hpp"
#include "apps/p2hp/output/console.hpp"
#include "datapool/client/reorder_buffer.hpp"
#include "datapool/client/result_reader.hpp"

namespace p2hp::cli {

/// Prints one step's results in task order, and each task's output at most once.
class Printer {
 public:
  Printer(datapool::Session& session, datapool::ResultReader& reader, Console& console,
          const wire::JobStatus& step);

  void add(std::vector<wire::Result>&& page);

  /// For results that were added and have been withdrawn. One that still waits for its turn makes
  /// way for its replacement.
  void withdraw(const RangeSet& tasks);

  /// Prints what waits behind tasks without a result.
  void finish();

  Shortfall shortfall() const { return tally_.shortfall(step_); }

  /// The tasks for which the output so far has a withdrawn result, or lacks the replacement.
  const RangeSet& misprinted() const { return misprinted_; }

 private:
  void print_those_in_order();
  void print(const wire::Result& result, const fs::path& large_output);
  void copy_out(const fs::path& path);
  void flush();

  datapool::ResultReader& reader_;
  Console& console_;
  const wire::JobStatus& step_;
  datapool::ReorderBuffer order_;
  Tally tally_;
  FailureTeller failures_;
  std::string unwritten_;
  RangeSet printed_;  // those that had any output
  RangeSet past_their_turn_;
  RangeSet misprinted_;
};

}  // namespace p2hp::cli
