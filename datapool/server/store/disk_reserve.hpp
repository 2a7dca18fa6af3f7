#pragma once

#include <cstdint>

#include "fdtp/posix/files.hpp"

namespace p2hp::datapool {

/// Keeps room on the Datapool's disk for the records: new data is refused while little is free,
/// and a ballast file is given up if another program takes the rest.
class DiskReserve {
 public:
  /// On a disk that is nearly full it gives the ballast up, since recovery needs room.
  explicit DiskReserve(const fs::path& folder);

  /// How much new data may be taken. For any thread.
  std::uint64_t room() const;

  void drop_ballast() const;

  /// Makes the ballast again if it is gone and there is room.
  void restore_ballast() const;

 private:
  fs::path folder_;
  fs::path ballast_;
  std::uint64_t ballast_size_;
  std::uint64_t kept_free_;
};

}  // namespace p2hp::datapool
