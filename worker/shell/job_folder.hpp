#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <span>

#include "fdtp/schema/listing.hpp"
#include "worker/core/pc.hpp"
#include "worker/owner/preferences.hpp"
#include "worker/shell/site.hpp"

namespace p2hp::worker {

/// The files of one stay of a job: its shared files and software, and the blobs that are held for
/// its tasks. Any thread may call it, and calls block. Whoever works in it shares it, so it is
/// removed only when the last of them is done.
class JobFolder {
 public:
  JobFolder(const Site& site, const fs::path& parent, Stay stay);
  ~JobFolder();

  static std::string name_for(Stay stay) { return std::to_string(number(stay)); }

  Stay stay() const { return stay_; }
  fs::path shared_files() const { return path_ / "files"; }
  const Software& software() const { return software_; }
  /// For adding to it, between `lay_out` and the first task.
  Software& software() { return software_; }

  /// The job's files and software come before all else, by one thread at a time.
  bool is_laid_out() const { return laid_out_; }
  void lay_out(const wire::JobDescription& job, const Preferences& preferences,
               datapool::FileClient& datapool);

  /// Where a blob lies while it is held.
  fs::path path_of(const Blob& blob) const { return path_ / "held" / blob.digest.hex(); }

  /// Each of these holds a blob once more; `release` undoes one.
  void fetch(const wire::JobDescription& job, std::span<const Blob> blobs,
             datapool::FileClient& datapool);
  Blob keep(const fs::path& file);
  void keep(const fs::path& file, const Blob& blob);
  void recover(std::span<const Blob> blobs);
  void release(std::span<const Blob> blobs);

  /// Lets later jobs find these held files in the cache.
  void add_to_cache(const Files& files) const;

  /// A path on the same file system that is not in use. What is left there goes with the folder.
  fs::path draft() { return path_ / "drafts" / std::to_string(++last_draft_); }
  /// An unused path for a slot's door to the table, which lasts as long as its sandbox.
  fs::path door() { return path_ / "doors" / std::to_string(++last_draft_); }

  /// Has the destructor remove it. Otherwise its outputs stay for the worker's next start.
  void end() { ended_ = true; }
  bool has_ended() const { return ended_; }

 private:
  void hold(const fs::path& file, const Blob& blob);

  const Site& site_;
  Stay stay_;
  fs::path path_;
  bool laid_out_ = false;
  Software software_;
  std::mutex mutex_;
  std::map<Digest, std::size_t> holds_;
  std::atomic<std::uint64_t> last_draft_ = 0;
  std::atomic<bool> ended_ = false;
};

}  // namespace p2hp::worker
