#include "worker/core/task_terms.hpp"

#include "fdtp/schema/conversions.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::worker {
namespace {

std::int64_t own_due(const auto& holder, bool only_hard) {
  const bool counts = holder.has_deadline() && (holder.deadline().hard() || !only_hard);
  return counts ? holder.deadline().due() : undated;
}

}  // namespace

std::int64_t due_of(const wire::JobDescription& job, const wire::Task& task) {
  return std::min(own_due(job.terms(), false), own_due(task, false));
}

std::int64_t expiry_of(const wire::JobDescription& job, const wire::Task& task) {
  return std::min(own_due(job.terms(), true), own_due(task, true));
}

void check_validation(const wire::JobDescription& job, const wire::Task& task) {
  if (task.candidates_size() != 2 || job.spec().checking().validator().empty()) {
    throw Error(ErrorCode::protocol, "a validation needs two results and a validator");
  }
  for (const wire::Result& candidate : task.candidates()) check_result(candidate);
}

std::vector<Blob> blobs_to_start(const wire::Task& task) {
  std::vector<Blob> blobs = blobs_in(task);
  for (const Blob& blob : blobs_in(task.checkpoint())) blobs.push_back(blob);
  for (const wire::Result& candidate : task.candidates()) {
    if (candidate.has_large_output()) blobs.push_back(from_wire(candidate.large_output()));
    for (const wire::File& file : candidate.files()) blobs.push_back(from_wire(file.blob()));
  }
  return blobs;
}

wire::Result failure_of(TaskIndex index, std::string_view why, wire::Result::Cause cause) {
  wire::Result result;
  result.set_index(index);
  make_failure(result, why, cause);
  return result;
}

std::vector<Blob> make_failure(wire::Result& result, std::string_view why,
                               wire::Result::Cause cause) {
  std::vector<Blob> dropped;
  for (auto* files : {result.mutable_files(), result.mutable_puts()}) {
    for (const wire::File& file : *files) dropped.push_back(from_wire(file.blob()));
    files->Clear();
  }
  result.set_failure(why.empty() ? "failed" : std::string(why.substr(0, limits::error_text)));
  result.set_cause(cause);
  return dropped;
}

std::vector<Blob> fail_if_unfit(wire::Result& result) {
  try {
    check_result(result);
    return {};
  } catch (const Error& error) {
    return make_failure(result, error.what());
  }
}

}  // namespace p2hp::worker
