#include "datapool/blobs/blob_store.hpp"

#include <sys/stat.h>
#include <unistd.h>

namespace p2hp::datapool {
namespace {

std::optional<ino_t> inode_of(const fs::path& path) {
  struct stat file{};
  return ::stat(path.c_str(), &file) == 0 ? std::optional(file.st_ino) : std::nullopt;
}

}  // namespace

BlobStore::BlobStore(const fs::path& folder)
    : whole_(folder / "blobs"), partial_(folder / "partial") {
  make_private_folder(whole_);
  make_private_folder(partial_);
}

bool BlobStore::has(const Blob& blob) const {
  struct stat file{};
  return ::stat(path_of(blob.digest).c_str(), &file) == 0 &&
         static_cast<std::uint64_t>(file.st_size) == blob.size;
}

bool BlobStore::verify(const Digest& digest) const {
  const fs::path path = path_of(digest);
  const std::optional<ino_t> read = inode_of(path);
  if (!read) return false;
  try {
    if (Blob::of_file(path).digest == digest) return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) throw;
  }
  if (inode_of(path) != read) return verify(digest);  // it was mended, or removed, meanwhile
  remove(digest);
  return false;
}

transfer::Incoming BlobStore::incoming(const Blob& blob, const std::string& sender) const {
  const std::string name = blob.digest.hex();
  return {.blob = blob,
          .partial = partial_ / (name + "-" + sender),
          .target = whole_ / name,
          .executable = true};  // a worker's tasks run blobs through hard links
}

void BlobStore::remove(const Digest& digest) const {
  const fs::path path = path_of(digest);
  if (::unlink(path.c_str()) != 0 && errno != ENOENT)
    throw os_error("cannot remove " + path.string());
}

void BlobStore::remove_partials(std::chrono::hours age) const {
  const auto oldest_kept = fs::file_time_type::clock::now() - age;
  for (const fs::directory_entry& entry : fs::directory_iterator(partial_)) {
    std::error_code moved_meanwhile;
    if (entry.last_write_time(moved_meanwhile) < oldest_kept) fs::remove(entry, moved_meanwhile);
  }
}

}  // namespace p2hp::datapool
