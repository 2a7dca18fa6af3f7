#pragma once

#include <memory>

#include "datapool/server/store/disk_reserve.hpp"
#include "datapool/server/store/store.hpp"

namespace p2hp::datapool {

/// Opens, or creates, the Berkeley DB environment in a folder and runs its recovery. Only one
/// process may have a folder open; the caller sees to that.
std::unique_ptr<Store> open_berkeley_store(const fs::path& folder, DiskReserve& reserve);

}  // namespace p2hp::datapool
