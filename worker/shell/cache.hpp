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

  /// Blocks. Removes the blobs without a link that were used longest ago, down to the cache's
  /// bound.
  void trim();

 private:
  bool is_sound(const Blob& blob);

  datapool::BlobStore blobs_;
  std::mutex mutex_;
  std::set<Digest> checked_;                                     // since this worker started
  std::atomic<std::uint64_t> untrimmed_bytes_ = UINT64_MAX / 2;  // fetched since the last trim
};

}  // namespace p2hp::worker
