#pragma once

#include <sys/stat.h>

#include "fdtp/posix/files.hpp"

/// Making files in a task's folder.
namespace p2hp::worker {

/// Sets a file's mode, and gives it to the tasks' account.
void give_to_task(const Descriptor& file, mode_t mode);

/// File times are coarse. Backdated, a file shows any change.
void backdate(const Descriptor& file);

/// Copies from one's position to its end; by sharing blocks, where the file system can.
void copy_content(const Descriptor& from, const Descriptor& to);

/// Puts a backdated copy for the task in the place of whatever is there, and returns its status.
struct stat place_copy(const fs::path& source, const fs::path& place, mode_t mode);

/// The same for an empty folder.
Descriptor place_folder(const fs::path& place);

}  // namespace p2hp::worker
