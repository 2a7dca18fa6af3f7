#include "worker/os/linux/task_layout.hpp"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <set>

#include "fdtp/values/pattern.hpp"
#include "fdtp/values/text.hpp"
#include "worker/os/linux/folder_removal.hpp"
#include "worker/os/linux/privileges.hpp"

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

void give_to_task(const Descriptor& file, mode_t mode) {
  checked(::fchmod(file.get(), mode), cannot_lay_out);
  if (!started_by_root()) return;
  const Account owner = task_account();
  checked(::fchown(file.get(), owner.user, owner.group), cannot_lay_out);
}

/// It only ever writes in folders that it has made itself, so never through a link.
class Builder {
 public:
  explicit Builder(const TaskSite& site) : site_(site) {}

  // Copies, not links: gzip and its kin refuse a link, and `find -type f` misses it.
  void add(const TaskFile& file, mode_t mode, Stamps& stamps) {
    const fs::path path = file.path;
    if (!stays_inside(path)) {
      throw Error(ErrorCode::invalid, in_quotes(file.path) + " is no path in a task's folder");
    }
    if (file.content.empty()) return make_folder(path);
    if (folders_.contains(path)) return;
    make_folder(path.parent_path());
    ::unlink((site_.path / path).c_str());
    const Descriptor copy = open_file(site_.path / path, O_WRONLY | O_CREAT | O_EXCL);
    copy_content(open_file(file.content, O_RDONLY), copy);
    give_to_task(copy, file.executable ? mode | 0111 : mode);
    // File times are coarse. Backdated, the copy shows any change.
    const std::array<timespec, 2> times = {{{0, UTIME_OMIT}, {std::time(nullptr) - 1, 0}}};
    struct stat status{};
    checked(::futimens(copy.get(), times.data()), cannot_lay_out);
    checked(::fstat(copy.get(), &status), cannot_lay_out);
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
    ::unlink(place.c_str());
    checked(::mkdir(place.c_str(), S_IRWXU), cannot_lay_out);
    const Descriptor folder = open_file(place, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    give_to_task(folder, 0755);
    folders_.insert(path);
    if (!is_folder_of_job(path)) return;
    for_each_entry(open_file(site_.inputs / path, O_RDONLY | O_DIRECTORY), [&](const char* name) {
      checked(::symlinkat((site_.shown_inputs / path / name).c_str(), folder.get(), name),
              cannot_lay_out);
    });
  }

  const TaskSite& site_;
  std::set<fs::path> folders_;
};

}  // namespace

TaskLayout lay_out_task(const TaskSite& site, const TaskTerms& terms) {
  Builder builder(site);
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

void copy_content(const Descriptor& from, const Descriptor& to) {
  constexpr std::size_t piece = limits::gibibyte;
  ssize_t size = 0;
  do {
    size = ::copy_file_range(from.get(), nullptr, to.get(), nullptr, piece, 0);
    if (size < 0) size = TEMP_FAILURE_RETRY(::sendfile(to.get(), from.get(), nullptr, piece));
  } while (checked(size, "cannot copy a task's file") > 0);
}

}  // namespace p2hp::worker
