#include "worker/shell/job_folder.hpp"

#include <future>

#include "fdtp/schema/conversions.hpp"
#include "worker/os/priority.hpp"
#include "worker/software/software.hpp"

namespace p2hp::worker {
namespace {

/// On a thread of its own, because a thread cannot get its priority back.
Blob hash_when_idle(const fs::path& file) {
  return std::async(std::launch::async,
                    [&] {
                      give_thread_idle_priority();
                      return Blob::of_file(file);
                    })
      .get();
}

}  // namespace

JobFolder::JobFolder(const Site& site, const fs::path& parent, Stay stay)
    : site_(site), stay_(stay), path_(parent / name_for(stay)) {}

JobFolder::~JobFolder() {
  std::error_code left_for_the_next_start;
  if (ended_) fs::remove_all(path_, left_for_the_next_start);
  site_.cache.budget().note_release();
}

void JobFolder::lay_out(const wire::JobDescription& job, const Preferences& preferences,
                        datapool::FileClient& datapool) {
  const transfer::Access access{job.job(), job.ticket()};
  site_.cache.budget().check_fits(job.terms().shared_bytes());
  make_private_folder(path_);
  fs::create_directory(path_ / "held");
  for (const char* passing : {"drafts", "doors"}) {
    fs::remove_all(path_ / passing);  // of the worker's last run
    fs::create_directory(path_ / passing);
  }
  site_.cache.provide(make_folders_of(job.spec().files(), shared_files()), datapool, access);
  const auto fetch_software = [&](std::span<const WantedFile> files) {
    site_.cache.provide(files, datapool, access);
  };
  software_ = lay_out_software(job.spec(), site_.isolation, preferences, path_ / "software",
                               fetch_software);
  site_.cache.budget().note_change();
  laid_out_ = true;
}

void JobFolder::fetch(const wire::JobDescription& job, std::span<const Blob> blobs,
                      datapool::FileClient& datapool) {
  std::vector<WantedFile> wanted;
  wanted.reserve(blobs.size());
  for (const Blob& blob : blobs) wanted.push_back({blob, draft()});
  site_.cache.provide(wanted, datapool, {job.job(), job.ticket()}, Cache::Demand::one_task);
  for (const WantedFile& file : wanted) hold(file.link, file.blob);
}

Blob JobFolder::keep(const fs::path& file) {
  fs::permissions(file, fs::perms(0755));  // as in the cache
  const bool is_long = site_.idle_priority && fs::file_size(file) > limits::mebibyte;
  const Blob blob = is_long ? hash_when_idle(file) : Blob::of_file(file);
  keep(file, blob);
  return blob;
}

void JobFolder::keep(const fs::path& file, const Blob& blob) {
  hold(file, blob);
  site_.cache.budget().note_change(DiskBudget::cost_of(blob.size));
}

void JobFolder::hold(const fs::path& file, const Blob& blob) {
  {
    const std::scoped_lock lock(mutex_);
    fs::rename(file, path_of(blob));
    ++holds_[blob.digest];
  }
  fs::remove(file);  // renaming does nothing if both names are links to one file
}

void JobFolder::recover(std::span<const Blob> blobs) {
  const std::scoped_lock lock(mutex_);
  for (const Blob& blob : blobs) ++holds_[blob.digest];
}

void JobFolder::release(std::span<const Blob> blobs) {
  for (const Blob& blob : blobs) {
    const std::scoped_lock lock(mutex_);
    const auto held = holds_.find(blob.digest);
    if (held == holds_.end() || --held->second > 0) continue;
    holds_.erase(held);
    std::error_code goes_with_the_job;
    fs::remove(path_of(blob), goes_with_the_job);
    site_.cache.budget().note_change();
  }
}

void JobFolder::add_to_cache(const Files& files) const {
  for (const wire::File& file : files) {
    const Blob blob = from_wire(file.blob());
    site_.cache.adopt(blob, path_of(blob));
  }
}

}  // namespace p2hp::worker
