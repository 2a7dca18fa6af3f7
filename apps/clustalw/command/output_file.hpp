#pragma once

#include <filesystem>
#include <string_view>

namespace p2hp::clustalw {

/// A file that the command will write when its work is done.
class OutputFile {
 public:
  /// Throws `Error` now, before any work, if the file cannot be written or is the input file.
  OutputFile(std::filesystem::path path, const std::filesystem::path& input_file);

  /// Afterwards the file holds all of `content` or, if this throws, what it held before.
  void write(std::string_view content) const;

 private:
  std::filesystem::path path_;
};

}  // namespace p2hp::clustalw
