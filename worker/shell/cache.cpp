#include "worker/shell/cache.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <future>

#include "datapool/swarm/pieces.hpp"

namespace p2hp::worker {
namespace {

constexpr std::size_t most_checked = 200'000;

}  // namespace

void link_or_copy(const fs::path& file, const fs::path& link) {
  ::unlink(link.c_str());
  // A link fails while another thread replaces a damaged file.
  const auto was_replaced = [&] { return fs::exists(file) && fs::exists(link.parent_path()); };
  while (::link(file.c_str(), link.c_str()) != 0) {
    const int cause = errno;
    if (cause == EMLINK) return void(fs::copy_file(file, link));  // very many equal files
    if (cause == ENOENT && was_replaced()) continue;
    errno = cause;
    throw os_error("cannot link " + link.string());
  }
}

Cache::Cache(const fs::path& folder, const fs::path& jobs)
    : blobs_(folder), budget_(folder, jobs) {}

fs::file_time_type Cache::written(const Blob& blob) const {
  std::error_code is_missing;
  return fs::last_write_time(blobs_.path_of(blob.digest), is_missing);
}

/// The cache is not synced, so a file from an earlier run is read once before it is believed. So is
/// one that has been written to since.
bool Cache::is_sound(const Blob& blob) {
  if (!blobs_.has(blob)) return false;
  const fs::file_time_type time = written(blob);
  {
    const std::scoped_lock lock(mutex_);
    const auto checked = checked_.find(blob.digest);
    if (checked != checked_.end() && checked->second == time) return true;
  }
  return blobs_.verify(blob.digest);
}

std::set<Blob> Cache::unsound(std::set<Blob> blobs) {
  std::erase_if(blobs, [this](const Blob& blob) { return is_sound(blob); });
  return blobs;
}

void Cache::provide(std::span<const WantedFile> files, datapool::FileClient& datapool,
                    const transfer::Access& access, Demand demand) {
  std::set<Blob> blobs;
  std::uint64_t bytes = 0;
  const auto count = [&](const Blob& blob) {
    bytes += std::min(DiskBudget::cost_of(blob.size), UINT64_MAX / 2 - bytes);
  };
  for (const WantedFile& file : files) {
    blobs.insert(file.bundled ? file.bundled->bundle : file.blob);
    if (file.bundled) count(file.blob);
  }
  DiskBudget::Claim claim(budget_, blobs);
  std::set<Blob> absent = unsound(blobs);
  Turns::Turn turn(turns_, absent, datapool.stop());
  absent = unsound(std::move(absent));  // whoever had the turn before may have fetched them
  turn.keep_only(absent);
  std::ranges::for_each(absent, count);
  const auto link_those = [&](bool were_absent) {
    for (const WantedFile& file : files) {
      if (file.bundled || absent.contains(file.blob) != were_absent) continue;
      link_or_copy(blobs_.path_of(file.blob.digest), file.link);
    }
  };
  link_those(false);  // the budget counts them by their links
  try {
    claim.reserve(bytes);
    fetch(absent, turn, datapool, access, demand);
    link_those(true);
    cut_out(files);
  } catch (...) {
    for (const WantedFile& file : files) ::unlink(file.link.c_str());
    throw;
  }
  std::erase_if(blobs, [&](const Blob& blob) { return absent.contains(blob); });
  vouch_for(blobs);
}

/// Large files go one by one through the peers. The files of one call are likely to be in the same
/// places, so once there are no peers for one, the rest come in one transfer.
void Cache::fetch(const std::set<Blob>& blobs, Turns::Turn& turn, datapool::FileClient& datapool,
                  const transfer::Access& access, Demand demand) {
  std::set<Blob> small;
  std::set<Blob> large;
  for (const Blob& blob : blobs)
    (peers_ != nullptr && swarm::is_shared(blob) ? large : small).insert(blob);
  const auto get = [&](const std::set<Blob>& some) {
    std::vector<transfer::Incoming> files;
    files.reserve(some.size());
    for (const Blob& blob : some) files.push_back(blobs_.incoming(blob));
    datapool.get(access, files);
    vouch_for(some);
  };
  get(small);
  for (; !large.empty(); large.erase(large.begin())) {
    turn.keep_only(large);
    if (!peers_->fetch(*large.begin(), datapool, access, demand)) break;
    vouch_for({*large.begin()});
  }
  get(large);
  turn.keep_only({});
}

void Cache::cut_out(std::span<const WantedFile> files) const {
  std::map<Digest, std::vector<const WantedFile*>> bundles;
  for (const WantedFile& file : files) {
    if (file.bundled) bundles[file.bundled->bundle.digest].push_back(&file);
  }
  const auto cut_every_other = [&](bool skips) {
    for (const auto& [digest, pieces] : bundles) {
      if (std::exchange(skips, !skips)) continue;
      const std::string bytes = read_file(blobs_.path_of(digest));
      for (const WantedFile* file : pieces) {
        write_all(open_file(file->link, O_WRONLY | O_CREAT | O_TRUNC, 0755).get(),
                  std::string_view(bytes).substr(file->bundled->offset, file->blob.size));
      }
    }
  };
  // More threads would only queue for the folder's lock.
  std::future<void> half = std::async(
      bundles.size() > 1 ? std::launch::async : std::launch::deferred, cut_every_other, true);
  cut_every_other(false);
  half.get();
}

void Cache::adopt(const Blob& blob, const fs::path& file) {
  if (::link(file.c_str(), blobs_.path_of(blob.digest).c_str()) == 0) vouch_for({blob});
}

void Cache::vouch_for(const std::set<Blob>& blobs) {
  const std::scoped_lock lock(mutex_);
  if (checked_.size() > most_checked) checked_.clear();
  for (const Blob& blob : blobs) {
    checked_[blob.digest] = written(blob);
    if (peers_ != nullptr) peers_->offer(blob);
  }
}

}  // namespace p2hp::worker
