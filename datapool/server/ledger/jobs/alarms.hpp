#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>

#include "fdtp/values/ids.hpp"

namespace p2hp::datapool {

/// When each job must next be looked at for hard deadlines, on the pool's clock. It is only a copy:
/// an alarm that is early, or whose job is gone, does no harm.
class Alarms {
 public:
  /// Keeps an earlier one.
  void set(JobId job, std::int64_t due) {
    const auto known = by_job_.try_emplace(job, due).first;
    if (due < known->second) by_due_.erase({std::exchange(known->second, due), job});
    by_due_.emplace(known->second, job);
  }

  void clear(JobId job) {
    if (const auto known = by_job_.extract(job)) by_due_.erase({known.mapped(), job});
  }

  std::optional<std::int64_t> next() const {
    return by_due_.empty() ? std::nullopt : std::optional(by_due_.begin()->first);
  }

  std::optional<JobId> first_due(std::int64_t clock) const {
    if (by_due_.empty() || by_due_.begin()->first > clock) return std::nullopt;
    return by_due_.begin()->second;
  }

 private:
  std::map<JobId, std::int64_t> by_job_;
  std::set<std::pair<std::int64_t, JobId>> by_due_;
};

}  // namespace p2hp::datapool
