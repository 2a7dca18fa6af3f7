#pragma once

#include "fdtp/posix/files.hpp"
#include "worker/owner/readings.hpp"

namespace p2hp::worker {

/// A UPS counts as a battery, and that of a mouse does not. Throws if a battery does not tell.
Power probe_power(const fs::path& root);

}  // namespace p2hp::worker
