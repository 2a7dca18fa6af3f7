#pragma once

#include <string>

#include "fdtp/schema/members.pb.h"

namespace p2hp::worker {

using Rest = wire::WorkerHeartbeat::Rest;

/// Whether the PC's owner lets tasks run now.
struct Verdict {
  Rest rest = wire::WorkerHeartbeat::NONE;
  /// Empty if they may. Otherwise a clause that is safe to show, and that stays the same while the
  /// reason does: "the PC is in use (terminal pts/3); tasks run after 3 min without input".
  std::string why;

  bool operator==(const Verdict&) const = default;
};

}  // namespace p2hp::worker
