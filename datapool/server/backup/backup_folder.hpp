#pragma once

#include <map>
#include <string>
#include <vector>

#include "fdtp/values/digest.hpp"

/// A backup is a private folder of plain files, and a list of their digests that is written last.
namespace p2hp::datapool {

namespace backup_part {
inline constexpr const char* date = "TAKEN";  ///< Milliseconds since 1970.
inline constexpr const char* settings = "settings.json";
inline constexpr const char* identities = "identity";
inline constexpr const char* records = "records";
inline constexpr const char* blobs = "blobs";
}  // namespace backup_part

class BackupWriter {
 public:
  /// Throws unless the folder is missing or empty. It is marked as incomplete until `finish`.
  explicit BackupWriter(const fs::path& folder);
  BackupWriter(const BackupWriter&) = delete;
  /// Empties the folder of a backup that has failed, which would hold keys and be in the way.
  ~BackupWriter();

  fs::path operator/(const fs::path& name) const { return folder_ / name; }

  /// Lists a file that the caller has written in the folder.
  void adopt(const fs::path& name);

  void write(const fs::path& name, std::string_view content);
  Blob copy(const fs::path& source, const fs::path& name);
  void take_back(const fs::path& name);

  /// Returns once everything is durable.
  void finish();

 private:
  fs::path folder_;
  std::map<std::string, Digest> digests_;
};

class BackupReader {
 public:
  /// Throws unless the folder holds a whole backup in a format that this program reads.
  explicit BackupReader(const fs::path& folder);

  /// The names of the files in one of its folders.
  std::vector<fs::path> list(const fs::path& part) const;

  /// Both throw if the file is missing or does not match its digest.
  fs::path checked_path(const fs::path& name) const;
  void copy(const fs::path& name, const fs::path& target) const;

 private:
  void check(const fs::path& name, const std::string& found_digest) const;

  fs::path folder_;
  std::map<std::string, std::string> digests_;
};

/// Makes everything under the folder durable.
void sync_file_system(const fs::path& folder);

}  // namespace p2hp::datapool
