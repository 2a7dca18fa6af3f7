#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "datapool/blobs/blob_store.hpp"
#include "datapool/server/store/store.hpp"

namespace p2hp::datapool {

/// Consistent copies of a live store, inside the Datapool's folder. They last only while a process
/// has a `SnapshotClaim`, so one whose reader was killed is removed too.
class Snapshots {
 public:
  explicit Snapshots(const fs::path& datapool);

  /// Copies the records and links the blobs that they refer to. It replaces a snapshot of the same
  /// name. For the thread that owns the store.
  void take(const std::string& name, Store& store, const BlobStore& blobs);

 private:
  void remove_when_unclaimed(const std::stop_token& stop);

  fs::path datapool_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  bool any_;
  std::jthread remover_;
};

/// A new name for a snapshot, which is kept for as long as this lives.
class SnapshotClaim {
 public:
  explicit SnapshotClaim(const fs::path& datapool);
  SnapshotClaim(const SnapshotClaim&) = delete;
  ~SnapshotClaim();

  std::string name() const { return folder_.filename(); }
  fs::path record_file() const;
  fs::path blob_folder() const;

 private:
  fs::path folder_;
  Descriptor lock_;
};

}  // namespace p2hp::datapool
