#pragma once

#include <optional>
#include <set>

#include "datapool/client/session.hpp"
#include "fdtp/schema/jobs.pb.h"

namespace p2hp::cli {

/// Finds the patterns of a step's outputs that no task's file has matched, which are likely
/// misspelt.
class UnmatchedPatterns {
 public:
  UnmatchedPatterns(datapool::Session& session, JobId step) : session_(session), step_(step) {}

  void add(const std::vector<wire::Result>& results);

  /// As they were written.
  std::vector<std::string> list();

 private:
  const wire::JobSpec& spec();

  datapool::Session& session_;
  JobId step_;
  std::optional<wire::JobSpec> spec_;
  std::set<int> matched_;  // places among the patterns
};

}  // namespace p2hp::cli
