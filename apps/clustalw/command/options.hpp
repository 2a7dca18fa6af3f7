#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "apps/clustalw/sequences/sequence.hpp"

namespace p2hp::clustalw {

struct Options {
  bool help = false;  ///< If set, the other options may be missing.
  std::filesystem::path input_file;
  std::filesystem::path tree_file;
  std::optional<SequenceType> type;  ///< Empty: guess it.
  bool quiet = false;
  std::optional<std::size_t> pairs_per_task;  ///< Empty: choose it.
  unsigned check = 0;  ///< How many volunteers' results must match; 0: spot checks.
};

/// Takes the arguments after the program's name. Throws `Error` for any that it does not know.
Options parse_options(std::span<const std::string> arguments);

std::string_view help_text();

}  // namespace p2hp::clustalw
