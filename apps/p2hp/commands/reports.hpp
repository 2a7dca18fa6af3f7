#pragma once

#include "fdtp/schema/jobs.pb.h"

namespace p2hp::cli {

/// JSON on standard output, or else a line on standard error.
void report_job(const wire::JobStatus& job, bool json);

}  // namespace p2hp::cli
