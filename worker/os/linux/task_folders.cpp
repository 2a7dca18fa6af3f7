#include "worker/os/linux/task_folders.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "worker/os/linux/folder_removal.hpp"
#include "worker/os/linux/privileges.hpp"

namespace p2hp::worker {
namespace {

bool same_time(const timespec& left, const timespec& right) {
  return left.tv_sec == right.tv_sec && left.tv_nsec == right.tv_nsec;
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  for_each_entry(open_file(folder, O_RDONLY | O_DIRECTORY),
                 [&](const char* name) { entries.push_back(folder / name); });
  return entries;
}

}  // namespace

FolderPaths create_task_folders(const fs::path& scratch, const fs::path& inputs) {
  FolderPaths paths{scratch / "task", scratch / "tmp", scratch / "shm", inputs};
  const Account owner = task_account();
  for (const fs::path& path : {paths.task, paths.temporary, paths.shared_memory}) {
    checked(::mkdir(path.c_str(), S_IRWXU), "cannot create " + path.string());
    if (!started_by_root()) continue;
    checked(::chown(path.c_str(), owner.user, owner.group),
            "cannot give " + path.string() + " to the user nobody");
  }
  return paths;
}

FreshFolder::FreshFolder(const fs::path& path, std::vector<fs::path> link_targets)
    : folder_(open_file(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW)),
      link_targets_(std::move(link_targets)) {
  fill();
}

void FreshFolder::restore() {
  const struct stat now = status();
  if (now.st_mode != untouched_.st_mode) {
    checked(::fchmod(folder_.get(), untouched_.st_mode & ALLPERMS),
            "cannot reopen a task's folder");
  } else if (same_time(now.st_mtim, untouched_.st_mtim) &&
             same_time(now.st_ctim, untouched_.st_ctim)) {
    return;
  }
  empty_folder(folder_);
  fill();
}

void FreshFolder::fill() {
  for (const fs::path& target : link_targets_) {
    checked(::symlinkat(target.c_str(), folder_.get(), target.filename().c_str()),
            "cannot link an input into the task's folder");
  }
  // File times are coarser than a task is short. Backdated, the folder shows any change.
  const timespec earlier{.tv_sec = std::time(nullptr) - 10, .tv_nsec = 0};
  const std::array times = {earlier, earlier};
  checked(::futimens(folder_.get(), times.data()), "cannot date a task's folder");
  untouched_ = status();
}

struct stat FreshFolder::status() const {
  struct stat result{};
  checked(::fstat(folder_.get(), &result), "cannot examine a task's folder");
  return result;
}

TaskFolders::TaskFolders(const FolderPaths& paths)
    : task_(paths.task, entries_of(paths.inputs)),
      temporary_(paths.temporary, {}),
      shared_memory_(paths.shared_memory, {}) {
  checked(::chdir(paths.task.c_str()), "cannot enter the task's folder");
}

void TaskFolders::restore() {
  task_.restore();
  temporary_.restore();
  shared_memory_.restore();
}

}  // namespace p2hp::worker
