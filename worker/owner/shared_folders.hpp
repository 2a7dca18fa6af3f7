#pragma once

#include <string>

#include "fdtp/identity/home.hpp"

namespace p2hp::worker {

/// A folder as it was typed, made absolute and without "." or a last slash.
std::string plain_folder(const std::string& value);

/// Throws, and says why, if sharing the folder would expose the owner or be of no use to tasks.
void check_shared_folder(const std::string& folder, const Home& home);

}  // namespace p2hp::worker
