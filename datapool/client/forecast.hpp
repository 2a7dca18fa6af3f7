#pragma once

#include <optional>
#include <string>

#include "fdtp/schema/inquiry.pb.h"
#include "fdtp/schema/jobs.pb.h"
#include "fdtp/values/pace.hpp"
#include "fdtp/values/time.hpp"

/// When a job will end, and whether that is in time. Does no I/O. All text is safe to show.
namespace p2hp::datapool {

using Seconds = std::chrono::duration<double>;

struct Forecast {
  Seconds left{};
  /// No task has finished or told its progress, so this goes by how long they have run so far.
  bool at_least = false;
};

/// For the tasks that the job has so far. Empty while there is nothing to go by.
std::optional<Forecast> forecast(const wire::JobStatus& job, const wire::Explanation& explanation,
                                 std::optional<double> tasks_per_second = {});

/// The job without the tasks that it will not need, if it stops after so many have succeeded.
wire::JobStatus as_far_as_needed(wire::JobStatus job, std::uint64_t stop_after);

/// Negative once the deadline has passed.
Seconds time_to_deadline(const wire::JobStatus& job);

/// Says so if an unfinished job has missed its deadline, or is clearly going to.
std::optional<std::string> deadline_warning(const wire::JobStatus& job,
                                            const std::optional<Forecast>& forecast);

/// The same for subtasks' own deadlines. They run soonest first.
std::optional<std::string> subtask_deadline_warning(const wire::JobStatus& job,
                                                    const wire::Explanation& explanation);

/// Whether it is an endless workpile, which is meant to run until its deadline ends it.
inline bool runs_until_deadline(const wire::JobStatus& job) {
  return job.warm() && job.state() == wire::JobStatus::OPEN && job.deadline().hard();
}

}  // namespace p2hp::datapool
