#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fdtp/schema/scheduling.pb.h"
#include "fdtp/values/time.hpp"

namespace p2hp::worker {

using Rest = wire::WorkerHeartbeat::Rest;

/// What a PC's owner allows at the moment.
struct Allowance {
  Rest rest = wire::WorkerHeartbeat::NONE;
  Duration hand_back = 30s;  ///< After so long a rest, frozen tasks go back.
  std::size_t slots = SIZE_MAX;
  bool network = false;
  std::vector<std::string> users{};  ///< If any, only their jobs.

  bool operator==(const Allowance&) const = default;

  /// Why the job may not run here; empty if it may.
  std::string objection_to(const wire::JobDescription& job) const;
};

}  // namespace p2hp::worker
