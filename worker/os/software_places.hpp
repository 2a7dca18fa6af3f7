#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "worker/os/sandbox.hpp"

/// Where tasks can find software, and what must change if that is not where it was installed.
namespace p2hp::worker {

/// Whether `path` is `folder` or lies under it, judged by their names alone.
bool lies_in(const fs::path& path, const fs::path& folder);

inline bool overlap(const fs::path& one, const fs::path& other) {
  return lies_in(one, other) || lies_in(other, one);
}

/// Whether a folder can be shown at this path in namespaces: it would neither hide nor lie in what
/// every task has, such as /usr, /proc or its own folder.
bool is_free_place(const fs::path& place);

/// Whether every task can read this path anyway.
bool is_system_place(const fs::path& place);

/// Whether tasks can find the folder `source`, a path without links, at `place`.
inline bool can_be_shown(const fs::path& source, const fs::path& place) {
  return is_free_place(place) || (is_system_place(place) && is_system_place(source));
}

/// Whether a sandbox can reach this folder, a path without links, and its tasks can list it.
bool is_open_to_tasks(const fs::path& folder);

inline bool has_moved(const ShownFolder& folder) {
  return !folder.original.empty() && folder.original.native() != folder.place.native();
}

/// Where a text names a folder, or something in it.
struct Mention {
  std::size_t offset = 0;
  const ShownFolder* folder = nullptr;
};

/// Those of folders that have moved, in order; of two that overlap, the longer name counts.
/// "/a/env" is not mentioned in "/a/env2" or in "/b/a/env".
std::vector<Mention> find_mentions(std::string_view text, std::span<const ShownFolder> folders);

/// The text with each mention changed to the folder's place.
std::string relocated(std::string_view text, std::span<const ShownFolder> folders);

}  // namespace p2hp::worker
