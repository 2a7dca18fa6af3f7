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

/// Where a text names a folder that has moved, or something in it.
struct Mention {
  std::size_t offset = 0;
  const ShownFolder* folder = nullptr;
};

/// In order, and without overlaps. "/a/env" is not mentioned in "/a/env2" or in "/b/a/env".
std::vector<Mention> find_mentions(std::string_view text, std::span<const ShownFolder> folders);

/// The text with each mention changed to the folder's place.
std::string relocated(std::string_view text, std::span<const ShownFolder> folders);

}  // namespace p2hp::worker
