#pragma once

#include <atomic>
#include <cstdint>

#include "fdtp/posix/files.hpp"

namespace p2hp::datapool {

/// Keeps room on the Datapool's disk for the records: new data is refused while little is free,
/// and a ballast file is given up slice by slice if another program takes the rest.
class DiskReserve {
 public:
  /// On a disk that is nearly full it gives all the ballast up, since recovery needs room.
  explicit DiskReserve(const fs::path& folder);

  /// How much new data may be taken.
  std::uint64_t room() const;

  /// Free pages inside the database count as room, in place of up to half of what is kept free.
  void set_reusable(std::uint64_t bytes) { reusable_ = bytes; }

  /// Whether there is less room than the ballast takes.
  bool is_short() const { return room() < ballast_size_; }

  std::uint64_t slice() const { return ballast_size_ / 8; }

  /// Whether a transaction of ordinary size fits, if need be after giving up a slice.
  bool make_room_to_write() const;

  void drop_ballast() const;

  /// Takes back as much of the ballast as leaves a slice free.
  void refill_ballast() const;

 private:
  std::uint64_t free_bytes() const;
  std::uint64_t ballast_held() const;

  fs::path folder_;
  fs::path ballast_;
  std::uint64_t ballast_size_;
  std::uint64_t kept_free_;
  std::atomic<std::uint64_t> reusable_ = 0;  // the writer's thread sets it, and a site's reads it
};

}  // namespace p2hp::datapool
