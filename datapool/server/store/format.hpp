#pragma once

#include "fdtp/posix/files.hpp"

namespace p2hp::datapool {

/// The version of everything in a Datapool's folder.
inline constexpr unsigned format_version = 1;

/// The version has a file of its own because opening the database runs recovery, which writes.
inline constexpr const char* format_marker = "FORMAT";

/// Throws, having changed nothing, if the folder holds a store that this program cannot read.
void check_format(const fs::path& folder);

/// Checks likewise, and creates and marks a new folder.
void claim_format(const fs::path& folder);

}  // namespace p2hp::datapool
