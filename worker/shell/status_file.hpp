#pragma once

#include <optional>

#include "fdtp/identity/home.hpp"
#include "worker/shell/status.pb.h"

namespace p2hp::worker {

/// Replaces the file at once, without a sync.
void write_status(const Home& home, const Status& status);

/// Empty unless the home's present node has written one.
std::optional<Status> read_status(const Home& home);

}  // namespace p2hp::worker
