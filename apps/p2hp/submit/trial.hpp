#pragma once

#include <optional>

#include "datapool/client/session.hpp"
#include "fdtp/schema/job_spec.hpp"

namespace p2hp::cli {

/// The job that a sample was taken from.
struct Trial {
  wire::JobStatus job{};  ///< How many tasks it would have, and how they would be numbered.
  RangeSet chosen{};      ///< Their places in it, in the order of the sample's tasks.
  std::optional<Instant> due;
  std::size_t later_steps = 0;
  bool json = false;
};

/// Waits for the sample, and prints what its tasks took and what the whole job would. Returns the
/// exit status.
int report_trial(datapool::Session& session, JobId sample, const wire::JobSpec& spec,
                 const Trial& trial);

}  // namespace p2hp::cli
