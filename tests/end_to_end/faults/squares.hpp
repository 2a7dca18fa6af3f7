#pragma once

#include <cstdint>
#include <set>
#include <sstream>
#include <string>

namespace p2hp::test {

/// Empty if the lines, as workload.cpp prints them, hold each subtask's right result exactly once.
/// Otherwise the first thing that is wrong.
inline std::string flaw_in_squares(const std::string& lines, std::uint64_t count) {
  std::set<std::string> missing;
  for (std::uint64_t i = 0; i < count; ++i) {
    missing.insert(std::to_string(i) + " " + std::to_string(i * i));
  }
  std::istringstream text(lines);
  for (std::string line; std::getline(text, line);) {
    if (missing.erase(line) == 0) return "wrong or repeated: " + line;
  }
  return missing.empty() ? "" : "missing: " + *missing.begin();
}

}  // namespace p2hp::test
