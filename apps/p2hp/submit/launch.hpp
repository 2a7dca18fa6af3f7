#pragma once

#include "monitor/job_file/job_file.hpp"

namespace p2hp::cli {

/// Checks the job and reads its files, uploads them, submits it, and then tries, follows or leaves
/// it. Relative paths start at `base`, but that of `to` here. Returns the exit status.
int launch(monitor::JobFile job, const fs::path& base, bool json);

}  // namespace p2hp::cli
