#pragma once

#include "apps/p2hp/follow/chain.hpp"

namespace p2hp::cli {

/// The tasks of one step that have not succeeded.
struct Shortfall {
  RangeSet failed;
  RangeSet expired;
  RangeSet unfinished;
};

/// Finds the shortfall from results in any order, in memory that grows only with the gaps.
class Tally {
 public:
  /// A task's later result takes the place of its earlier one.
  void add(const wire::Result& result);

  /// Its success, which was added, no longer counts.
  void withdraw(TaskIndex index) { below_next_.unfinished.add(index); }

  Shortfall shortfall(const wire::JobStatus& step) const;

 private:
  Shortfall below_next_;
  TaskIndex next_ = 0;
};

/// "job 7 failed: 8 of 10 tasks succeeded, 2 failed". The explanation is of the current step.
std::string summary_text(const Chain& chain,
                         const std::optional<wire::Explanation>& explanation = {});

/// How a step stands that has not succeeded, in one line: "job 7 was cancelled; ...".
std::string outcome_text(const Chain& chain, const wire::JobStatus& step);

/// A line for each kind.
std::string shortfall_text(const wire::JobStatus& step, const Shortfall& shortfall);

/// The commands that help with a job that has not succeeded.
std::string next_steps(const Chain& chain);

}  // namespace p2hp::cli
