#pragma once

#include <set>

#include "fdtp/posix/files.hpp"

namespace p2hp::worker {

/// Removes all that an open folder holds, whatever its modes and depth, in constant memory. Never
/// follows a link, enters a mount or opens "..", so it cannot leave the folder. Entries with
/// the `kept` names stay.
void empty_folder(const Descriptor& folder, const std::set<std::string>& kept = {});

/// Removes a file or link, or a folder in the same way, if there is one.
void remove_entry(const fs::path& path);

}  // namespace p2hp::worker
