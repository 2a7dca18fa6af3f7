#include "datapool/server/store/disk_reserve.hpp"

#include <fcntl.h>

#include <algorithm>

#include "fdtp/values/limits.hpp"

namespace p2hp::datapool {

DiskReserve::DiskReserve(const fs::path& folder) : folder_(folder), ballast_(folder / "ballast") {
  make_private_folder(folder);
  const std::uint64_t capacity = fs::space(folder).capacity;
  ballast_size_ = std::min<std::uint64_t>(32 * limits::mebibyte, capacity / 8);
  kept_free_ = std::min<std::uint64_t>(128 * limits::mebibyte, capacity / 4);
  if (room() == 0) drop_ballast();
  restore_ballast();
}

std::uint64_t DiskReserve::room() const {
  const std::uint64_t free = fs::space(folder_).available;
  return free - std::min(free, kept_free_);
}

void DiskReserve::drop_ballast() const {
  fs::remove(ballast_);
}

void DiskReserve::restore_ballast() const {
  if (fs::exists(ballast_) || room() <= ballast_size_) return;
  // Where the file system cannot reserve space, the empty file says that it was tried.
  ::fallocate(open_file(ballast_, O_WRONLY | O_CREAT).get(), 0, 0,
              static_cast<off_t>(ballast_size_));
}

}  // namespace p2hp::datapool
