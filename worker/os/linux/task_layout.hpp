#pragma once

#include "worker/os/linux/declared_files.hpp"

namespace p2hp::worker {

/// A task's folder as the worker sees it.
struct TaskSite {
  fs::path path;
  fs::path inputs;        ///< The job's files.
  fs::path shown_inputs;  ///< Where the task finds those.
};

struct TaskLayout {
  Stamps inputs;
  Stamps restored;
};

/// Adds a task's own files, and the folders that its patterns name, to its fresh folder. Where one
/// of these lies in a folder of the job's, the link to that becomes a folder of links.
TaskLayout lay_out_task(const TaskSite& site, const TaskTerms& terms);

/// Copies from one's position to its end; by sharing blocks, where the file system can.
void copy_content(const Descriptor& from, const Descriptor& to);

}  // namespace p2hp::worker
