#pragma once

#include <string>
#include <vector>

namespace p2hp::test {

inline constexpr const char* stand_in_worker_flag = "--stand-in-worker";

/// This program as a worker that a test can kill or hinder. The words are the flag, a scheme's name
/// or "probe", a hindrance ("none", "replaced", "no-namespaces" or "no-isolation"), a folder for
/// its files, and a script. It prints what the script printed, or its own error.
int run_stand_in_worker(const std::vector<std::string>& words);

}  // namespace p2hp::test
