#pragma once

#include <array>
#include <optional>
#include <vector>

#include "fdtp/posix/files.hpp"

namespace p2hp::worker {

/// A task's PATH, unless its job adds to that or sets another.
inline constexpr std::string_view system_path = "/usr/local/bin:/usr/bin:/bin";

/// The devices that a task may read and write.
inline constexpr std::array harmless_devices = {"/dev/null", "/dev/zero", "/dev/full",
                                                "/dev/random", "/dev/urandom"};

/// The files, folders and links of this PC that a task may read: programs, libraries, and the
/// settings that they cannot do without.
std::vector<fs::path> system_files();

/// The roots of trust for TLS, and the settings for resolving names.
std::vector<fs::path> network_files();

/// The system folder, open to tasks, in which a path without links lies, if there is one.
std::optional<fs::path> shared_folder_of(const fs::path& path);

/// Where a task finds the program of this name; empty if nowhere.
std::string find_program(std::string_view name, std::string_view search_path = system_path);

}  // namespace p2hp::worker
