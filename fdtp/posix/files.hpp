#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "fdtp/posix/descriptor.hpp"

namespace p2hp {

namespace fs = std::filesystem;

/// `open` with close-on-exec. A missing file is `ErrorCode::not_found`.
Descriptor open_file(const fs::path& path, int flags, mode_t mode = 0600);

/// Throws if the file is longer than the limit.
std::string read_file(const fs::path& path, std::size_t limit = SIZE_MAX);

/// Whether the path still leads to the open file. Whoever held its lock may have moved it.
bool is_named(int descriptor, const fs::path& path);

/// After a crash the file holds either its old content or all of the new. Writers take turns.
void write_file_durably(const fs::path& path, std::string_view content, mode_t mode = 0600);

/// Makes the names in a folder durable.
void sync_folder(const fs::path& folder);

/// Creates the folder and its parents if they are missing, and closes it to other users.
void make_private_folder(const fs::path& folder);

/// A new private folder under `parent`, removed with its content by the destructor.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const fs::path& parent = fs::temp_directory_path());
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }

 private:
  fs::path path_;
};

}  // namespace p2hp
