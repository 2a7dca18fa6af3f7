#include "worker/shell/job_folder.hpp"

#include <set>

#include "fdtp/schema/conversions.hpp"

namespace p2hp::worker {
namespace {

/// Tasks may run as another user, whatever the worker's umask is.
void make_readable_folder(const fs::path& folder, std::set<fs::path>& made) {
  if (made.contains(folder)) return;
  make_readable_folder(folder.parent_path(), made);
  fs::create_directory(folder);
  fs::permissions(folder, fs::perms(0755));
  made.insert(folder);
}

}  // namespace

JobFolder::JobFolder(const fs::path& parent, Stay stay)
    : stay_(stay), path_(parent / name_for(stay)) {}

JobFolder::~JobFolder() {
  std::error_code left_for_the_next_start;
  if (ended_) fs::remove_all(path_, left_for_the_next_start);
}

void JobFolder::fill(const wire::JobDescription& job, std::span<const TaskBlob> inputs,
                     Cache& cache, datapool::FileClient& datapool) {
  std::vector<Cache::Wanted> wanted;
  if (!laid_out_) {
    make_private_folder(path_);
    std::set<fs::path> folders = {path_};
    make_readable_folder(shared_files(), folders);
    for (const wire::File& file : job.spec().files()) {
      const fs::path place = shared_files() / file.path();
      const bool is_folder = file.kind() == wire::File::FOLDER;
      make_readable_folder(is_folder ? place : place.parent_path(), folders);
      if (!is_folder) wanted.push_back({from_wire(file.blob()), place});
    }
  }
  for (const TaskBlob& input : inputs) wanted.push_back({input.blob, input_of(input.index)});
  cache.provide(wanted, datapool, {job.job(), job.ticket()});
  laid_out_ = true;
}

}  // namespace p2hp::worker
