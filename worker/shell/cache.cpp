#include "worker/shell/cache.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "fdtp/values/limits.hpp"

namespace p2hp::worker {
namespace {

constexpr std::uint64_t most_unused_bytes = 8 * limits::gibibyte;
constexpr std::uint64_t trim_interval_bytes = 64 * limits::mebibyte;
constexpr std::uint64_t least_file_cost = 4 * limits::kibibyte;
constexpr std::size_t most_checked = 200'000;

}  // namespace

void link_or_copy(const fs::path& file, const fs::path& link) {
  ::unlink(link.c_str());
  if (::link(file.c_str(), link.c_str()) == 0) return;
  if (errno != EMLINK) throw os_error("cannot link " + link.string());
  fs::copy_file(file, link);  // a folder of very many equal files
}

/// The cache is not synced, so a file from an earlier run is read once before it is believed.
bool Cache::is_sound(const Blob& blob) {
  if (!blobs_.has(blob)) return false;
  if (const std::scoped_lock lock(mutex_); checked_.contains(blob.digest)) return true;
  return blobs_.verify(blob.digest);
}

void Cache::provide(std::span<const Wanted> files, datapool::FileClient& datapool,
                    const transfer::Access& access) {
  std::set<Blob> blobs;
  for (const Wanted& file : files) blobs.insert(file.blob);
  std::vector<transfer::Incoming> missing;
  std::uint64_t bytes = 0;
  for (const Blob& blob : blobs) {
    if (is_sound(blob)) continue;
    missing.push_back(blobs_.incoming(blob));
    bytes += std::max(blob.size, least_file_cost);
  }
  datapool.get(access, missing);

  for (const Wanted& file : files) link_or_copy(blobs_.path_of(file.blob.digest), file.link);
  vouch_for(blobs, bytes);
}

void Cache::adopt(const Blob& blob, const fs::path& file) {
  if (::link(file.c_str(), blobs_.path_of(blob.digest).c_str()) != 0) return;
  vouch_for({blob}, std::max(blob.size, least_file_cost));
}

void Cache::vouch_for(const std::set<Blob>& blobs, std::uint64_t new_bytes) {
  const std::scoped_lock lock(mutex_);
  if (checked_.size() > most_checked) checked_.clear();
  for (const Blob& blob : blobs) checked_.insert(blob.digest);
  untrimmed_bytes_ += new_bytes;
}

void Cache::trim() {
  if (untrimmed_bytes_ < trim_interval_bytes) return;
  untrimmed_bytes_ = 0;
  blobs_.remove_partials(std::chrono::hours(24));
  struct Unused {
    std::time_t last_used;  // dropping its last link set the change time
    std::uint64_t bytes;
    fs::path path;
  };
  std::vector<Unused> unused;
  std::uint64_t total = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(blobs_.folder())) {
    struct stat file{};
    if (::stat(entry.path().c_str(), &file) != 0 || file.st_nlink > 1) continue;
    unused.push_back(
        {file.st_ctime, std::max<std::uint64_t>(file.st_size, least_file_cost), entry});
    total += unused.back().bytes;
  }
  // On a disk that is nearly full the cache gives way to the owner's files.
  const std::uint64_t bound =
      std::min(most_unused_bytes, (fs::space(blobs_.folder()).available + total) / 4);
  std::ranges::sort(unused, {}, &Unused::last_used);
  for (auto file = unused.begin(); total > bound; total -= file++->bytes) fs::remove(file->path);
}

}  // namespace p2hp::worker
