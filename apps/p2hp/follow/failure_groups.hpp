#pragma once

#include <vector>

#include "datapool/client/session.hpp"
#include "fdtp/values/range_set.hpp"

namespace p2hp::cli {

/// Tasks that failed alike.
struct FailureGroup {
  RangeSet tasks;
  wire::Result example;
};

struct Failures {
  std::vector<FailureGroup> groups;
  RangeSet others;  ///< Those past the most groups.
};

/// Sorts the failures that the step has now into groups, in the order of their first tasks.
Failures read_failures(datapool::Session& session, const wire::JobStatus& step);

/// A paragraph with the cause, the evidence and the next step. It is safe to show.
std::string group_text(const wire::JobStatus& step, const FailureGroup& group);

}  // namespace p2hp::cli
