#pragma once

#include <p2hp/error.hpp>

#include <charconv>
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <string>
#include <vector>

/// What the examples' main tasks share.
namespace example {

/// It lies beside the main task.
inline std::filesystem::path subtask_program() {
  return std::filesystem::read_symlink("/proc/self/exe") += "-subtask";
}

/// A command-line argument that is a whole number from 1 to `most`.
inline std::uint64_t number(const std::string& text, std::uint64_t most) {
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, value).ptr == end && value >= 1 && value <= most) {
    return value;
  }
  throw p2hp::Error(p2hp::ErrorCode::invalid,
                    '"' + text + "\" is not a whole number from 1 to " + std::to_string(most));
}

/// Calls `action` with the arguments if there are `count`, and returns the exit status.
inline int run(int argc, char** argv, int count, const char* usage, const auto& action) {
  if (argc - 1 != count) {
    std::cerr << "usage: " << usage << '\n';
    return 2;
  }
  try {
    action(std::vector<std::string>(argv + 1, argv + argc));
    return 0;
  } catch (const p2hp::Error& error) {
    std::cerr << "error: " << error.what() << '\n';
    return error.exit_status();
  }
}

}  // namespace example
