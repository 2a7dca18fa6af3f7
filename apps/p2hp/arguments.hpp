#pragma once

#include <string>
#include <vector>

namespace p2hp::cli {

/// Carries out the command that the arguments name, and returns its exit status.
int run_command_line(std::vector<std::string> arguments);

}  // namespace p2hp::cli
