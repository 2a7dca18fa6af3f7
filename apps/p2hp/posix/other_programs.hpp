#pragma once

#include <string>
#include <vector>

namespace p2hp::cli {

/// Waits for the program and returns its exit status, or 127 if it cannot be started or is killed.
int run_program(std::vector<std::string> words, bool quietly = false);

struct ProgramOutput {
  int status = 0;
  std::string out;
  std::string err;
};

/// The same, for a program that reads nothing and writes little.
ProgramOutput capture_program(std::vector<std::string> words);

}  // namespace p2hp::cli
