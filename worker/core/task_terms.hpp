#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "fdtp/schema/task.hpp"

/// What holds for one task on a worker, for the core and the slots alike.
namespace p2hp::worker {

/// The pool clock's reading for a deadline that does not exist.
inline constexpr std::int64_t undated = std::numeric_limits<std::int64_t>::max();

/// The earlier of its own deadline and its job's.
std::int64_t due_of(const wire::JobDescription& job, const wire::Task& task);

/// The same, of those that are hard.
std::int64_t expiry_of(const wire::JobDescription& job, const wire::Task& task);

inline std::size_t slots_of(const wire::Task& task) {
  return std::max<std::size_t>(task.slots(), 1);
}

/// 0 if it has no limit.
inline std::uint64_t memory_of(const wire::JobDescription& job, const wire::Task& task) {
  return task.memory_bytes() != 0 ? task.memory_bytes() : job.spec().needs().memory_bytes();
}

/// Whether the job's validator runs, on two results, in place of its command.
inline bool is_validation(const wire::Task& task) {
  return !task.candidates().empty();
}

/// Throws unless the job has a validator and the task two well-formed results for it.
void check_validation(const wire::JobDescription& job, const wire::Task& task);

inline bool has_blobs(const wire::Task& task) {
  return task.has_large_input() || !task.files().empty() || task.has_checkpoint() ||
         is_validation(task);
}

inline bool has_blobs(const wire::Result& result) {
  return result.has_large_output() || result.has_large_error() || !result.files().empty() ||
         !result.puts().empty();
}

/// What must be fetched before it starts, its checkpoint and candidates included.
std::vector<Blob> blobs_to_start(const wire::Task& task);

wire::Result failure_of(TaskIndex index, std::string_view why,
                        wire::Result::Cause cause = wire::Result::FAULT);

/// Makes the result a failure, without files or puts, and returns their blobs.
std::vector<Blob> make_failure(wire::Result& result, std::string_view why,
                               wire::Result::Cause cause = wire::Result::FAULT);

/// The same, if the result is past the limits or names a file that it cannot have.
std::vector<Blob> fail_if_unfit(wire::Result& result);

}  // namespace p2hp::worker
