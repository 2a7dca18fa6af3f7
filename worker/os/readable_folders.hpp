#pragma once

#include <optional>
#include <vector>

#include "fdtp/posix/files.hpp"
#include "fdtp/schema/listing.hpp"

namespace p2hp::worker {

/// A file that is to be fetched to a place.
struct WantedFile {
  Blob blob;
  fs::path link;
  std::optional<Bundled> bundled{};  ///< Then the link is a copy.
};

/// Makes a folder that tasks can read, though they may run as another user, whatever the umask is.
void make_readable_folder(const fs::path& folder);

/// Makes `root` and the folders of a listing in it likewise, and says where its files belong. Links
/// are left to the caller.
std::vector<WantedFile> make_folders_of(const Files& files, const fs::path& root);

}  // namespace p2hp::worker
