#pragma once

#include <functional>
#include <set>

#include "fdtp/posix/descriptor.hpp"

namespace p2hp::worker {

/// Calls `visit` with the name of each entry of an open folder. It may remove that entry.
void for_each_entry(const Descriptor& folder, const std::function<void(const char*)>& visit);

/// Opens a folder within another, but not through a link. The result is empty if that fails.
Descriptor try_subfolder(const Descriptor& folder, const char* name);

/// Removes all that an open folder holds, whatever its modes and depth, in constant memory. Never
/// follows a link, enters a mount or opens "..", so it cannot leave the folder. Entries with
/// the `kept` names stay.
void empty_folder(const Descriptor& folder, const std::set<std::string>& kept = {});

}  // namespace p2hp::worker
