#pragma once

#include <functional>

#include "fdtp/posix/descriptor.hpp"

namespace p2hp::worker {

/// Calls `visit` with the name of each entry of an open folder. It may remove that entry.
void for_each_entry(const Descriptor& folder, const std::function<void(const char*)>& visit);

/// Removes all that an open folder holds, whatever its modes and depth, in constant memory. Never
/// follows a link, enters a mount or opens "..", so it cannot leave the folder.
void empty_folder(const Descriptor& folder);

}  // namespace p2hp::worker
