#pragma once

#include <string>

namespace p2hp::cli {

/// Returns 1 if the backup is whole but for files that the Datapool had lost.
int backup(const std::string& folder);

int restore(const std::string& folder);

}  // namespace p2hp::cli
