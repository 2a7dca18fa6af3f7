#pragma once

#include <cstdint>

#include "fdtp/schema/scheduling.pb.h"
#include "fdtp/values/range_set.hpp"

/// What a job's description means, for every role that reads one.
namespace p2hp {

using Array = google::protobuf::RepeatedPtrField<wire::Progression>;

/// Throws, naming the cause, unless the job is well-formed and within the limits.
void check_job_spec(const wire::JobSpec& spec);

/// How many tasks a job has when it is submitted.
std::uint64_t initial_tasks(const wire::JobSpec& spec);

/// The number that `{}` stands for in a task. Without an array it is the index.
std::int64_t array_value(const Array& array, TaskIndex index);

inline bool has_ended(const wire::JobStatus& status) {
  return status.state() == wire::JobStatus::FINISHED ||
         status.state() == wire::JobStatus::CANCELLED;
}

inline std::uint64_t results_recorded(const wire::JobStatus& status) {
  return status.succeeded() + status.failed();
}

wire::JobTasks job_tasks(JobId job, const RangeSet& tasks);
wire::JobEnded job_ended(JobId job);

/// About how many bytes each takes in a message.
inline std::size_t weight(const wire::Task& task) {
  return task.input().size() + 64;
}
inline std::size_t weight(const wire::Result& result) {
  return result.output().size() + result.failure().size() + result.error_tail().size() + 96;
}

}  // namespace p2hp
