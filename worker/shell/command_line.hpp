#pragma once

#include <string>
#include <vector>

#include "fdtp/schema/jobs.pb.h"
#include "fdtp/values/ids.hpp"

namespace p2hp::worker {

/// The command of one task. In a job with an array, each `{}` is replaced, once, by its number.
std::vector<std::string> command_line(const wire::JobSpec& spec, TaskIndex index);

}  // namespace p2hp::worker
