#include "worker/os/linux/task_layout.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "fdtp/values/pattern.hpp"
#include "fdtp/values/text.hpp"
#include "worker/os/linux/file_copies.hpp"
#include "worker/os/linux/folder_listing.hpp"

namespace p2hp::worker {
namespace {

constexpr std::string_view cannot_lay_out = "cannot lay out a task's files";

bool stays_inside(const fs::path& path) {
  const auto is_name = [](const fs::path& name) {
    return !name.empty() && name != "." && name != ".." && name != "/" &&
           name.native().size() <= limits::name_bytes;
  };
  return !path.empty() && path.native().size() <= limits::path_bytes &&
         path.native().find('\0') == std::string::npos && std::ranges::all_of(path, is_name);
}

/// It only ever writes in real folders, so never through a link.
class Builder {
 public:
  explicit Builder(JobFiles& job_files) : job_files_(job_files), site_(job_files.site()) {}

  // Copies, not links: gzip and its kin refuse a link, and `find -type f` misses it.
  void add(const TaskFile& file, mode_t mode, Stamps& stamps) {
    const fs::path path = file.path;
    if (!stays_inside(path)) {
      throw Error(ErrorCode::invalid, in_quotes(file.path) + " is no path in a task's folder");
    }
    job_files_.open_up(path);
    if (file.content.empty()) return make_folder(path);
    if (folders_.contains(path)) return;
    make_folder(path.parent_path());
    const struct stat status =
        place_copy(file.content, site_.path / path, file.executable ? mode | 0111 : mode);
    stamps.insert_or_assign(file.path, Stamp(status));
  }

  /// As far as it names them without wildcards, and no input is in the way.
  void make_folders_for(const std::string& pattern) {
    fs::path folder;
    for (const fs::path& part : fs::path(pattern).parent_path()) {
      folder /= as_path(part.native());
      if (has_wildcard(part.native()) || !stays_inside(folder)) return;
      const bool is_taken = fs::exists(fs::symlink_status(site_.path / folder));
      if (is_taken && !folders_.contains(folder) && !is_folder_of_job(folder)) return;
      job_files_.open_up(folder);
      make_folder(folder);
    }
  }

 private:
  bool is_folder_of_job(const fs::path& path) const {
    std::error_code missing;
    return fs::is_directory(site_.inputs / path, missing);
  }

  void make_folder(const fs::path& path) {
    if (path.empty() || folders_.contains(path)) return;
    make_folder(path.parent_path());
    const fs::path place = site_.path / path;
    folders_.insert(path);
    if (fs::is_directory(fs::symlink_status(place))) return;
    const Descriptor folder = place_folder(place);
    if (!is_folder_of_job(path)) return;
    for_each_entry(open_file(site_.inputs / path, O_RDONLY | O_DIRECTORY), [&](const char* name) {
      checked(::symlinkat((site_.shown_inputs / path / name).c_str(), folder.get(), name),
              cannot_lay_out);
    });
  }

  JobFiles& job_files_;
  const TaskSite& site_;
  std::set<fs::path> folders_;
};

}  // namespace

TaskLayout lay_out_task(JobFiles& job_files, const TaskTerms& terms) {
  Builder builder(job_files);
  TaskLayout layout;
  for (const TaskFile& file : terms.inputs) builder.add(file, 0444, layout.inputs);
  for (const TaskFile& file : terms.restored) {
    builder.add(file, 0644, layout.restored);
    layout.inputs.erase(file.path);
  }
  for (const std::string& pattern : terms.outputs) builder.make_folders_for(pattern);
  for (const std::string& pattern : terms.checkpoints) builder.make_folders_for(pattern);
  return layout;
}

}  // namespace p2hp::worker
