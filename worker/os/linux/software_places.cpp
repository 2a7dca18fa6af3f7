#include "worker/os/software_places.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <cstring>

#include "worker/os/linux/minimal_root.hpp"
#include "worker/os/linux/privileges.hpp"
#include "worker/os/linux/system_files.hpp"

namespace p2hp::worker {
namespace {

bool is_part_of_name(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || byte >= 0x80 || std::string_view("._-+").find(letter) < 4;
}

/// A path may be glued to a compiler's option, as in "-L/path", or follow "${NAME:-".
bool may_precede_path(std::string_view before) {
  if (before.empty() || !is_part_of_name(before.back()) || before.ends_with(":-")) return true;
  if (before.size() < 2 || before[before.size() - 2] != '-') return false;
  before.remove_suffix(2);
  return before.empty() || (!is_part_of_name(before.back()) && before.back() != '/');
}

}  // namespace

bool lies_in(const fs::path& path, const fs::path& folder) {
  return std::ranges::mismatch(folder, path).in1 == folder.end();
}

bool is_system_place(const fs::path& place) {
  return shared_folder_of(place).has_value();
}

bool is_free_place(const fs::path& place) {
  if (!place.is_absolute() || !place.has_filename() || is_system_place(place) ||
      place.lexically_normal().native() != place.native()) {
    return false;
  }
  const auto holds_it = [&](const char* folder) { return lies_in(place, folder); };
  return std::ranges::none_of(sandbox_folders, holds_it) && !lies_in("/tmp", place) &&
         !lies_in("/var/tmp", place);
}

// A launcher that root has started is still root, but without capabilities, as it walks the path.
bool is_open_to_tasks(const fs::path& folder) {
  if (!started_by_root()) return ::access(folder.c_str(), R_OK | X_OK) == 0;
  fs::path walked;
  struct stat status{};
  for (const fs::path& name : folder) {
    if (::stat((walked /= name).c_str(), &status) != 0) return false;
    if ((status.st_mode & (status.st_uid == 0 ? S_IXUSR : S_IXOTH)) == 0) return false;
  }
  return (status.st_mode & S_IROTH) != 0 && (status.st_mode & S_IXOTH) != 0;
}

std::vector<Mention> find_mentions(std::string_view text, std::span<const ShownFolder> folders) {
  if (std::ranges::none_of(folders, has_moved)) return {};
  std::vector<Mention> found;
  for (const ShownFolder& folder : folders) {
    const std::string& name = folder.original.native();
    if (name.empty()) continue;
    for (std::size_t at = 0; at < text.size(); ++at) {
      const void* hit = ::memmem(&text[at], text.size() - at, name.data(), name.size());
      if (hit == nullptr) break;
      at = static_cast<const char*>(hit) - text.data();
      const std::size_t end = at + name.size();
      if (end < text.size() && is_part_of_name(text[end])) continue;
      if (may_precede_path(text.substr(0, at))) found.push_back({at, &folder});
    }
  }
  const auto end_of = [](const Mention& mention) {
    return mention.offset + mention.folder->original.native().size();
  };
  std::ranges::sort(found, [&](const Mention& left, const Mention& right) {
    return left.offset != right.offset ? left.offset < right.offset : end_of(left) > end_of(right);
  });
  std::vector<Mention> apart;
  for (const Mention& mention : found) {
    if (apart.empty() || end_of(apart.back()) <= mention.offset) apart.push_back(mention);
  }
  std::erase_if(apart, [](const Mention& mention) { return !has_moved(*mention.folder); });
  return apart;
}

std::string relocated(std::string_view text, std::span<const ShownFolder> folders) {
  std::string result;
  std::size_t done = 0;
  for (const auto& [offset, folder] : find_mentions(text, folders)) {
    result.append(text.substr(done, offset - done)).append(folder->place.native());
    done = offset + folder->original.native().size();
  }
  return result.append(text.substr(done));
}

}  // namespace p2hp::worker
