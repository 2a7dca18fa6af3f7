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

/// The same, but it throws.
Descriptor open_subfolder(const Descriptor& folder, const char* name);

}  // namespace p2hp::worker
