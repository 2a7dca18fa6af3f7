#pragma once

#include <cstdint>

#include "fdtp/posix/descriptor.hpp"

namespace p2hp::worker {

/// The disk space of all that an open folder holds, but for mounts. A
/// file with several names is shared out among them. It sees into folders that a running task has
/// closed; a tree too tangled to follow counts as larger than any disk.
std::uint64_t disk_bytes_in(const Descriptor& folder);

}  // namespace p2hp::worker
