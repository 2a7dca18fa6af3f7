#include "worker/os/linux/task_folders.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "worker/os/linux/disk_use.hpp"
#include "worker/os/linux/file_copies.hpp"
#include "worker/os/linux/folder_listing.hpp"
#include "worker/os/linux/folder_removal.hpp"
#include "worker/os/linux/privileges.hpp"

namespace p2hp::worker {
namespace {

bool same_time(const timespec& left, const timespec& right) {
  return left.tv_sec == right.tv_sec && left.tv_nsec == right.tv_nsec;
}

}  // namespace

FolderPaths create_task_folders(const SandboxOptions& options) {
  FolderPaths paths{.task = task_folder_in(options.scratch),
                    .temporary = options.scratch / "tmp",
                    .shared_memory = options.scratch / "shm",
                    .home = options.scratch / "home",
                    .inputs = options.inputs,
                    .subtask_files = options.subtask_files,
                    .table_door = options.table_door,
                    .software = options.software.folders};
  if (!options.p2hp_program.empty()) {
    paths.p2hp_program = options.scratch / "bin" / "p2hp";
    fs::create_directory(paths.p2hp_program.parent_path());
    fs::create_symlink(options.p2hp_program, paths.p2hp_program);
  }
  const Account owner = task_account();
  for (const fs::path& path : {paths.task, paths.temporary, paths.shared_memory, paths.home}) {
    checked(::mkdir(path.c_str(), S_IRWXU), "cannot create " + path.string());
    if (!started_by_root()) continue;
    checked(::chown(path.c_str(), owner.user, owner.group),
            "cannot give " + path.string() + " to the user nobody");
  }
  return paths;
}

FreshFolder::FreshFolder(const fs::path& path, std::set<std::string> kept)
    : folder_(open_file(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW)), kept_(std::move(kept)) {
  mark_untouched();
}

bool FreshFolder::is_untouched(const struct stat& now) const {
  return now.st_mode == untouched_.st_mode && same_time(now.st_mtim, untouched_.st_mtim) &&
         same_time(now.st_ctim, untouched_.st_ctim);
}

void FreshFolder::restore() {
  const struct stat now = status();
  if (is_untouched(now)) return;
  if (now.st_mode != untouched_.st_mode) {
    checked(::fchmod(folder_.get(), untouched_.st_mode & ALLPERMS),
            "cannot reopen a task's folder");
  }
  empty_folder(folder_, kept_);
  mark_untouched();
}

std::uint64_t FreshFolder::disk_bytes() const {
  return kept_.empty() && is_untouched(status()) ? 0 : disk_bytes_in(folder_);
}

void FreshFolder::mark_untouched() {
  backdate(folder_);
  untouched_ = status();
}

struct stat FreshFolder::status() const {
  struct stat result{};
  checked(::fstat(folder_.get(), &result), "cannot examine a task's folder");
  return result;
}

TaskFolders::TaskFolders(const FolderPaths& paths)
    : folders_{FreshFolder(paths.task, entry_names(paths.inputs)),
               FreshFolder(paths.temporary, paths.mounts_in_temporary),
               FreshFolder(paths.shared_memory), FreshFolder(paths.home)} {
  checked(::chdir(paths.task.c_str()), "cannot enter the task's folder");
}

void TaskFolders::restore() {
  for (FreshFolder& folder : folders_) folder.restore();
}

std::uint64_t TaskFolders::disk_bytes() const {
  std::uint64_t bytes = 0;
  for (const FreshFolder& folder : folders_) bytes += folder.disk_bytes();
  return bytes;
}

}  // namespace p2hp::worker
