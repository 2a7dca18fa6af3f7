#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "fdtp/schema/scheduling.pb.h"
#include "fdtp/values/ids.hpp"

/// The monitor's policy: how many tasks of which job each dispatcher should hold.
namespace p2hp::monitor {

using Jobs = std::map<JobId, wire::JobShares>;

/// The slots of each dispatcher that can be given work.
using Slots = std::map<std::string, std::uint64_t>;

struct Move {
  std::string dispatcher;
  JobId job;
  std::uint64_t count;

  bool operator==(const Move&) const = default;
};

/// Grants go to the least loaded dispatchers. Each holds a few seconds of a job's work, and never
/// more than its slots' share of what is left, so grants shrink as the job nears its end.
std::vector<Move> plan_grants(const Jobs& jobs, const Slots& slots);

/// What busy dispatchers should give back because others have idle slots.
std::vector<Move> plan_recalls(const Jobs& jobs, const Slots& slots);

bool has_idle_slots(const Jobs& jobs, const Slots& slots);

}  // namespace p2hp::monitor
