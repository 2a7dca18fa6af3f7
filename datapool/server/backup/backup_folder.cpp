#include "datapool/server/backup/backup_folder.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <sstream>

#include "datapool/server/store/format.hpp"
#include "fdtp/transfer/pipe.hpp"

namespace p2hp::datapool {
namespace {

/// As `sha256sum` writes it.
constexpr const char* list_name = "SHA256SUMS";
constexpr const char* incomplete_name = "INCOMPLETE";
constexpr std::size_t hex_size = 2 * Digest::size;

/// Returns what was copied. The target must not exist.
Blob copy_and_hash(const fs::path& source, const fs::path& target) {
  const Descriptor input = open_file(source, O_RDONLY);
  const Descriptor output = open_file(target, O_WRONLY | O_CREAT | O_EXCL);
  std::vector<char> buffer(transfer::chunk_size);
  Hasher hasher;
  std::uint64_t total = 0;
  try {
    while (const std::size_t size = read_some(input.get(), buffer)) {
      hasher.add({buffer.data(), size});
      write_all(output.get(), {buffer.data(), size});
      total += size;
    }
  } catch (const Error& error) {
    throw Error(error.code(), fmt::format("while copying {} to {}: {}", source.string(),
                                          target.string(), error.what()));
  }
  return {hasher.finish(), total};
}

}  // namespace

void sync_file_system(const fs::path& folder) {
  checked(::syncfs(open_file(folder, O_RDONLY | O_DIRECTORY).get()),
          "cannot sync " + folder.string());
}

BackupWriter::BackupWriter(const fs::path& folder) : folder_(fs::absolute(folder)) {
  if (fs::exists(folder_) && !(fs::is_directory(folder_) && fs::is_empty(folder_))) {
    throw Error(ErrorCode::invalid,
                folder.string() + " is in the way; a backup needs a new or an empty folder");
  }
  make_private_folder(folder_);
  write_all(open_file(folder_ / incomplete_name, O_WRONLY | O_CREAT | O_EXCL).get(),
            "This backup is being written, or was cut off. It cannot be restored.\n");
  claim_format(folder_);
  adopt(format_marker);
  make_private_folder(folder_ / backup_part::identities);
  make_private_folder(folder_ / backup_part::blobs);
}

BackupWriter::~BackupWriter() {
  std::error_code ignored;
  if (!fs::exists(folder_ / incomplete_name, ignored)) return;
  for (const char* part :
       {backup_part::identities, backup_part::blobs, backup_part::records, backup_part::settings,
        backup_part::date, list_name, format_marker, incomplete_name}) {
    fs::remove_all(folder_ / part, ignored);
  }
}

void BackupWriter::adopt(const fs::path& name) {
  digests_[name] = Blob::of_file(folder_ / name).digest;
}

void BackupWriter::write(const fs::path& name, std::string_view content) {
  write_all(open_file(folder_ / name, O_WRONLY | O_CREAT | O_EXCL).get(), content);
  digests_[name] = Digest::of(content);
}

Blob BackupWriter::copy(const fs::path& source, const fs::path& name) {
  const Blob copied = copy_and_hash(source, folder_ / name);
  digests_[name] = copied.digest;
  return copied;
}

void BackupWriter::take_back(const fs::path& name) {
  fs::remove(folder_ / name);
  digests_.erase(name);
}

void BackupWriter::finish() {
  std::string list;
  for (const auto& [name, digest] : digests_) list += fmt::format("{}  {}\n", digest.hex(), name);
  sync_file_system(folder_);
  write_file_durably(folder_ / list_name, list);
  fs::remove(folder_ / incomplete_name);
  sync_folder(folder_);
}

BackupReader::BackupReader(const fs::path& folder) : folder_(folder) {
  if (fs::exists(folder / incomplete_name)) {
    throw Error(ErrorCode::invalid, "the backup in " + folder.string() +
                                        " is incomplete, since it was cut off; use another");
  }
  check_format(folder);
  if (!fs::exists(folder / list_name)) {
    throw Error(ErrorCode::invalid,
                folder.string() + " holds no backup; name a folder that `p2hp backup` wrote");
  }
  std::istringstream lines(read_file(folder / list_name));
  for (std::string line; std::getline(lines, line);) {
    if (line.size() > hex_size + 2) digests_[line.substr(hex_size + 2)] = line.substr(0, hex_size);
  }
  checked_path(format_marker);
  checked_path(backup_part::settings);  // the last line, so the list is whole
}

std::vector<fs::path> BackupReader::list(const fs::path& part) const {
  std::vector<fs::path> names;
  for (const auto& [name, digest] : digests_) {
    if (fs::path(name).parent_path() == part) names.emplace_back(name);
  }
  return names;
}

fs::path BackupReader::checked_path(const fs::path& name) const {
  const fs::path path = folder_ / name;
  check(name, fs::exists(path) ? Blob::of_file(path).digest.hex() : "");
  return folder_ / name;
}

void BackupReader::copy(const fs::path& name, const fs::path& target) const {
  const fs::path path = folder_ / name;
  check(name, fs::exists(path) ? copy_and_hash(path, target).digest.hex() : "");
}

void BackupReader::check(const fs::path& name, const std::string& found_digest) const {
  const auto listed = digests_.find(name);
  if (listed != digests_.end() && listed->second == found_digest) return;
  const bool dispensable = name.parent_path() == backup_part::blobs;
  throw Error(
      ErrorCode::corrupt,
      fmt::format(
          "{} is damaged or missing, and nothing was restored; use another backup{}",
          (folder_ / name).string(),
          dispensable ? ", or do without this file by deleting its line in SHA256SUMS" : ""));
}

}  // namespace p2hp::datapool
