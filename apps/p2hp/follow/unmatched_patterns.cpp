#include "apps/p2hp/follow/unmatched_patterns.hpp"

#include <algorithm>

#include "datapool/client/job_calls.hpp"
#include "fdtp/schema/task.hpp"
#include "fdtp/values/pattern.hpp"

namespace p2hp::cli {

const wire::JobSpec& UnmatchedPatterns::spec() {
  if (!spec_) spec_ = datapool::job_calls::spec(session_, step_);
  return *spec_;
}

void UnmatchedPatterns::add(const std::vector<wire::Result>& results) {
  for (const wire::Result& result : results) {
    if (result.files().empty() || std::ssize(matched_) == spec().outputs_size()) continue;
    wire::Task task = result.task();
    task.set_index(result.index());
    const std::vector<std::string> patterns =
        Placeholders(spec(), task).in_patterns(spec().outputs());
    for (int place = 0; place < std::ssize(patterns); ++place) {
      const auto fits = [&](const wire::File& file) {
        return matches(patterns[place], file.path());
      };
      if (std::ranges::any_of(result.files(), fits)) matched_.insert(place);
    }
  }
}

std::vector<std::string> UnmatchedPatterns::list() {
  std::vector<std::string> patterns;
  for (int place = 0; place < spec().outputs_size(); ++place) {
    if (!matched_.contains(place)) patterns.push_back(spec().outputs(place));
  }
  return patterns;
}

}  // namespace p2hp::cli
