#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>

#include "fdtp/schema/job_spec.hpp"

/// The files that tasks bring back: which they may, and what each is called among all the job's.
namespace p2hp {

/// The first of a result's files that its job did not declare. A subtask may name its files freely.
std::optional<std::string> undeclared_output(const wire::JobSpec& spec, const wire::Result& result);

/// Gives each output a path that no other has. It keeps its own unless another task has that, or
/// every task is bound to write it; then it goes into the folder `task-N`. Results must come in the
/// order in which they were recorded, so that every reader finds the same paths.
class OutputPaths {
 public:
  OutputPaths(const wire::JobSpec& spec, wire::JobStatus job);

  /// No task is to keep this path, because several are known to write it.
  void set_apart(std::string path) { apart_.insert(std::move(path)); }

  std::string add(TaskIndex index, const std::string& path);

 private:
  bool claim(const std::string& path);

  wire::JobStatus job_;
  std::unordered_set<std::string> apart_;
  std::unordered_map<std::string, bool> is_folder_;
};

}  // namespace p2hp
