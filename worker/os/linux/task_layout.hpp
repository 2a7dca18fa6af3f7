#pragma once

#include "worker/os/linux/job_files.hpp"

namespace p2hp::worker {

struct TaskLayout {
  Stamps inputs;
  Stamps restored;
};

/// Adds a task's own files, and the folders that its patterns name, to its fresh folder. Where one
/// of these lies in a linked folder of the job's, that becomes a folder of links.
TaskLayout lay_out_task(JobFiles& job_files, const TaskTerms& terms);

}  // namespace p2hp::worker
