#pragma once

#include "fdtp/posix/files.hpp"
#include "worker/core/spool.pb.h"

namespace p2hp::worker {

void write_spool(const fs::path& path, const Spool& spool);

/// Reads the spool, and removes the folders in `jobs` that it has no results in.
Spool recover_spool(const fs::path& spool_path, const fs::path& jobs);

}  // namespace p2hp::worker
