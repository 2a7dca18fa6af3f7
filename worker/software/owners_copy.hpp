#pragma once

#include <optional>

#include "fdtp/schema/listing.hpp"
#include "worker/owner/preferences.hpp"

namespace p2hp::worker {

/// Where a folder that a job names really lies, if the PC's owner shares it. A link that leads out
/// of what is shared does not count.
std::optional<fs::path> find_shared(const fs::path& folder, const Preferences& preferences);

/// Whether the folder has all that is listed, with the same content, in a way that tasks can read.
/// It may have more, and Python's compiled files may differ. Follows no link.
bool has_listed_content(const fs::path& folder, const Files& files);

}  // namespace p2hp::worker
