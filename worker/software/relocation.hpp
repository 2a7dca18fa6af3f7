#pragma once

#include <span>

#include "worker/os/sandbox.hpp"

/// Making installed files work in another place. A file is replaced, never written to, since the
/// cache has it too.
namespace p2hp::worker {

/// Where a link at `path` in `folder` must lead.
std::string relocated_target(const std::string& target, const fs::path& path,
                             const ShownFolder& folder, std::span<const ShownFolder> all);

/// Changes the names of moved folders in a text file; and, in a binary file of conda's, in the
/// strings that conda has left room behind. Says whether the file has changed.
bool relocate_file(const fs::path& file, std::span<const ShownFolder> folders, bool is_of_conda);

/// The source of a compiled Python file, if the path is that of one.
std::optional<fs::path> python_source_of(const fs::path& compiled);

/// Listings carry no times, so Python would take every compiled file for stale and, as it cannot
/// write a new one, compile the source in every task. This puts the source's time in the file.
void redate_compiled_python(const fs::path& compiled, const fs::path& source);

}  // namespace p2hp::worker
