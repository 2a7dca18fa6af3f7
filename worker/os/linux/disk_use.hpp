#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "fdtp/posix/descriptor.hpp"

namespace p2hp::worker {

/// The disk space of all that an open folder holds, but for entries with the `skipped` names. A
/// file with several names is shared out among them. It sees into folders that a running task has
/// closed; a tree too tangled to follow counts as larger than any disk.
std::uint64_t disk_bytes_in(const Descriptor& folder, const std::set<std::string>& skipped);

}  // namespace p2hp::worker
