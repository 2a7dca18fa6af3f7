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
}

std::uint64_t DiskReserve::free_bytes() const {
  return fs::space(folder_).available;
}

std::uint64_t DiskReserve::ballast_held() const {
  std::error_code missing;
  const std::uint64_t size = fs::file_size(ballast_, missing);
  return missing ? 0 : size;
}

std::uint64_t DiskReserve::room() const {
  const std::uint64_t free = free_bytes();
  return free - std::min(free, kept_free_ - std::min(reusable_.load(), kept_free_ / 2));
}

bool DiskReserve::make_room_to_write() const {
  if (free_bytes() >= slice() / 2) return true;
  const std::uint64_t held = ballast_held();
  if (held > 0) fs::resize_file(ballast_, held - std::min(held, slice()));
  return held > 0;
}

void DiskReserve::drop_ballast() const {
  if (ballast_held() > 0) fs::resize_file(ballast_, 0);
}

void DiskReserve::refill_ballast() const {
  const std::uint64_t held = ballast_held();
  if (held >= ballast_size_) return;
  const std::uint64_t free = free_bytes();
  if (free <= slice()) return;
  // Where the file system cannot reserve space, there is no ballast.
  const Descriptor file(::open(ballast_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  const std::uint64_t size = std::min(ballast_size_, held + free - slice());
  if (file) ::fallocate(file.get(), 0, 0, static_cast<off_t>(size));
}

}  // namespace p2hp::datapool
