#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>

#include "fdtp/schema/scheduling.pb.h"
#include "fdtp/values/ids.hpp"

namespace p2hp {

/// In place of a reading of the pool's clock, for what has no deadline.
inline constexpr std::int64_t undated = INT64_MAX;

/// A job's place among its owner's: by rank, by priority, then by deadline, then first come first
/// served. The lesser goes first.
struct Precedence {
  std::uint64_t rank = UINT64_MAX;  ///< From a component that orders jobs.
  std::int64_t negated_priority = 0;
  std::int64_t due = undated;
  JobId job{};

  /// `task_due` is the soonest of its waiting tasks' own deadlines.
  static Precedence of(JobId job, const wire::JobTerms& terms, std::int64_t task_due) {
    // A rank of 0, for none, wraps round to the last.
    return {terms.rank() - 1, -std::int64_t{terms.priority()},
            std::min(task_due, terms.has_deadline() ? terms.deadline().due() : undated), job};
  }

  auto operator<=>(const Precedence&) const = default;
};

}  // namespace p2hp
