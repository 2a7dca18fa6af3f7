#pragma once

#include <functional>
#include <vector>

#include "fdtp/identity/home.hpp"
#include "fdtp/values/digest.hpp"

namespace p2hp::datapool {

struct BackupReport {
  std::uint64_t blobs = 0;
  std::uint64_t bytes = 0;
  std::vector<Digest> lacking;  ///< Damaged or missing in the Datapool, and so left out.
};

/// Copies the store in `datapool`, with its home's identities and settings, to a new or empty
/// folder. If the home's node runs, `request_snapshot` must have it take one of the given name.
BackupReport back_up(const Home& home, const fs::path& datapool, const fs::path& target,
                     const std::function<void(const std::string&)>& request_snapshot);

}  // namespace p2hp::datapool
