#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <span>

#include "datapool/blobs/blob_store.hpp"
#include "datapool/client/files.hpp"

namespace p2hp::worker {

/// The programs and inputs that this PC has fetched, by digest. Any thread may call it.
class Cache {
 public:
  explicit Cache(const fs::path& folder) : blobs_(folder) {}

  struct Wanted {
    Blob blob;
    fs::path link;
  };

  /// Blocks. Fetches the blobs that are missing or damaged, and gives each a hard link, which
  /// keeps it out of eviction. The links' folders must exist.
  void provide(std::span<const Wanted> files, datapool::FileClient& datapool,
               const transfer::Access& access);

  /// Takes in a file whose digest this worker has just computed, unless it has the blob.
  void adopt(const Blob& blob, const fs::path& file);

  /// Blocks. Removes the blobs without a link that were used longest ago, down to the cache's
  /// bound.
  void trim();

 private:
  bool is_sound(const Blob& blob);
  void vouch_for(const std::set<Blob>& blobs, std::uint64_t new_bytes);

  datapool::BlobStore blobs_;
  std::mutex mutex_;
  std::set<Digest> checked_;                                     // since this worker started
  std::atomic<std::uint64_t> untrimmed_bytes_ = UINT64_MAX / 2;  // added since the last trim
};

/// A hard link, in place of what had the name.
void link_or_copy(const fs::path& file, const fs::path& link);

}  // namespace p2hp::worker
