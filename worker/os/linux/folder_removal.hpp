#pragma once

#include <functional>
#include <set>

#include "fdtp/posix/files.hpp"

namespace p2hp::worker {

/// Calls `visit` with the name of each entry of an open folder. It may remove that entry.
void for_each_entry(const Descriptor& folder, const std::function<void(const char*)>& visit);

std::set<std::string> entry_names(const fs::path& folder);

/// Opens a folder within another, but not through a link. The result is empty if that fails.
Descriptor try_subfolder(const Descriptor& folder, const char* name);

/// Removes all that an open folder holds, whatever its modes and depth, in constant memory. Never
/// follows a link, enters a mount or opens "..", so it cannot leave the folder. Entries with
/// the `kept` names stay.
void empty_folder(const Descriptor& folder, const std::set<std::string>& kept = {});

/// Removes a file or link, or a folder in the same way, if there is one.
void remove_entry(const fs::path& path);

}  // namespace p2hp::worker
