#pragma once

#include "fdtp/messages/network.hpp"
#include "fdtp/posix/files.hpp"

namespace p2hp::cli {

Log log_to_standard_error();

/// The file and one older part hold a few MiB at most.
Log log_to_file(const fs::path& path);

}  // namespace p2hp::cli
