#pragma once

#include <map>
#include <mutex>
#include <set>
#include <span>

#include "datapool/blobs/blob_store.hpp"
#include "datapool/client/files.hpp"
#include "worker/os/readable_folders.hpp"
#include "worker/shell/disk_budget.hpp"
#include "worker/shell/turns.hpp"

namespace p2hp::worker {

/// The programs and inputs that this PC has fetched, by digest. Any thread may call it.
class Cache {
 public:
  /// The folders in `jobs` share its budget.
  Cache(const fs::path& folder, const fs::path& jobs);

  DiskBudget& budget() { return budget_; }
  const datapool::BlobStore& blobs() const { return blobs_; }

  /// Who needs a file, and so whether other PCs are likely to.
  enum class Demand { whole_job, one_task };

  /// Other PCs that have large files. Any thread may call it.
  class Peers {
   public:
    virtual ~Peers() = default;
    /// Blocks, and puts the blob in the cache. False if it is to be got from the Datapool instead.
    virtual bool fetch(const Blob& blob, datapool::FileClient& datapool,
                       const transfer::Access& access, Demand demand) = 0;
    /// The cache has this blob.
    virtual void offer(const Blob& blob) = 0;
  };

  /// Before any other call.
  void use(Peers& peers) { peers_ = &peers; }

  /// Blocks. Fetches the blobs that are missing or damaged, and gives each a hard link, which
  /// keeps it out of eviction. The links' folders must exist. Throws, and fetches nothing, if they
  /// do not fit the budget.
  void provide(std::span<const WantedFile> files, datapool::FileClient& datapool,
               const transfer::Access& access, Demand demand = Demand::whole_job);

  /// Takes in a file whose digest this worker has just computed, unless it has the blob.
  void adopt(const Blob& blob, const fs::path& file);

 private:
  fs::file_time_type written(const Blob& blob) const;
  bool is_sound(const Blob& blob);
  std::set<Blob> unsound(std::set<Blob> blobs);
  void fetch(const std::set<Blob>& blobs, Turns::Turn& turn, datapool::FileClient& datapool,
             const transfer::Access& access, Demand demand);
  void cut_out(std::span<const WantedFile> files) const;
  void vouch_for(const std::set<Blob>& blobs);

  datapool::BlobStore blobs_;
  DiskBudget budget_;
  Peers* peers_ = nullptr;
  Turns turns_;
  std::mutex mutex_;
  std::map<Digest, fs::file_time_type> checked_;  // since this worker started, as they were then
};

/// A hard link, in place of what had the name.
void link_or_copy(const fs::path& file, const fs::path& link);

}  // namespace p2hp::worker
