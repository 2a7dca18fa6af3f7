#pragma once

#include <string>
#include <vector>

#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/digest.hpp"

/// What one task, its checkpoint and its result mean, for every role that reads one.
namespace p2hp {

/// Each throws, naming the cause, unless it is well-formed and within the limits.
void check_task(const wire::Task& task);
void check_checkpoint(const wire::Checkpoint& checkpoint);
void check_result(const wire::Result& result);

/// The blobs that each refers to. A task's do not include its checkpoint's.
std::vector<Blob> blobs_in(const wire::Task& task);
std::vector<Blob> blobs_in(const wire::Checkpoint& checkpoint);
std::vector<Blob> blobs_in(const wire::Result& result);

/// The result of a task whose hard deadline has passed.
wire::Result expired_result(TaskIndex index);

/// What `{}`, `{stem}` and each `{PARAMETER}` stand for in one task of a command. Each is replaced
/// once, and other braces stay. In a job without an array or a list nothing is replaced.
class Placeholders {
 public:
  /// A large input must have been read into `task.input`.
  Placeholders(const wire::JobSpec& spec, const wire::Task& task);

  std::vector<std::string> in_words(const Texts& words) const;

  /// What is put in matches only itself.
  std::vector<std::string> in_patterns(const Texts& patterns) const;

 private:
  std::string fill(std::string_view text, bool is_pattern) const;

  std::vector<std::pair<std::string, std::string>> values_;  // by name, with its braces
};

}  // namespace p2hp
