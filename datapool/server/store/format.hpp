#pragma once

#include "fdtp/posix/files.hpp"

namespace p2hp::datapool {

/// The version of everything in a Datapool's folder.
inline constexpr unsigned format_version = 1;

/// Throws, having changed nothing, if the folder holds a store that this program cannot read.
void check_format(const fs::path& folder);

/// Checks likewise, and creates and marks a new folder.
void claim_format(const fs::path& folder);

}  // namespace p2hp::datapool
