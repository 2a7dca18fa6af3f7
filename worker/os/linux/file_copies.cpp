#include "worker/os/linux/file_copies.hpp"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <array>
#include <ctime>

#include "fdtp/values/limits.hpp"
#include "worker/os/linux/folder_removal.hpp"
#include "worker/os/linux/privileges.hpp"

namespace p2hp::worker {

void give_to_task(const Descriptor& file, mode_t mode) {
  checked(::fchmod(file.get(), mode), "cannot set the mode of a task's file");
  if (!started_by_root()) return;
  const Account owner = task_account();
  checked(::fchown(file.get(), owner.user, owner.group), "cannot give a file to a task");
}

void backdate(const Descriptor& file) {
  timespec earlier{};  // its nanoseconds tell one backdating from the next
  ::clock_gettime(CLOCK_REALTIME, &earlier);
  earlier.tv_sec -= 10;
  const std::array times = {earlier, earlier};
  checked(::futimens(file.get(), times.data()), "cannot date a task's file");
}

void copy_content(const Descriptor& from, const Descriptor& to) {
  constexpr std::size_t piece = limits::gibibyte;
  ssize_t size = 0;
  do {
    size = ::copy_file_range(from.get(), nullptr, to.get(), nullptr, piece, 0);
    if (size < 0) size = TEMP_FAILURE_RETRY(::sendfile(to.get(), from.get(), nullptr, piece));
  } while (checked(size, "cannot copy a task's file") > 0);
}

struct stat place_copy(const fs::path& source, const fs::path& place, mode_t mode) {
  remove_entry(place);
  const Descriptor copy = open_file(place, O_WRONLY | O_CREAT | O_EXCL);
  copy_content(open_file(source, O_RDONLY), copy);
  give_to_task(copy, mode);
  backdate(copy);
  struct stat status{};
  checked(::fstat(copy.get(), &status), "cannot examine a task's file");
  return status;
}

Descriptor place_folder(const fs::path& place) {
  remove_entry(place);
  checked(::mkdir(place.c_str(), S_IRWXU), "cannot make a task's folder");
  Descriptor folder = open_file(place, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  give_to_task(folder, 0755);
  return folder;
}

}  // namespace p2hp::worker
