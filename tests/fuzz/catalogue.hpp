#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace p2hp::fuzz {

/// An input in its natural pieces, such as frames or words, so that mutants often stay well-formed.
using Pieces = std::vector<std::string>;

struct Target {
  std::string name;
  void (*run)(std::string_view input) = nullptr;
  int rounds = 0;  ///< How many mutants the test suite tries.
  std::vector<Pieces> samples;
};

/// For the test suite's mutator and for libFuzzer alike.
std::vector<Target> all_targets();

}  // namespace p2hp::fuzz
