#include "worker/shell/areas.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "fdtp/identity/certificates.hpp"
#include "worker/os/readable_folders.hpp"
#include "worker/shell/disk_budget.hpp"

namespace p2hp::worker {
namespace {

constexpr const char* place_of_area = "/p2hp-area";
/// A user may be named "..".
constexpr std::string_view user_prefix = "of-";

constexpr std::uint64_t least_remembered_bytes = 64 * limits::kibibyte;
constexpr std::size_t most_remembered = 20'000;

/// The one entry of a user's folder. Its name is random, because under Landlock a task learns the
/// size of any file whose path it can guess.
fs::path area_in(const fs::path& users_folder) {
  std::error_code there_is_none;
  const fs::directory_iterator first(users_folder, there_is_none);
  return first == fs::directory_iterator() ? fs::path() : first->path();
}

}  // namespace

fs::path Areas::area_of(const std::string& user) {
  check_member_name(user);
  const fs::path users_folder = folder_ / (std::string(user_prefix) + user);
  const std::scoped_lock lock(making_);
  fs::path area = area_in(users_folder);
  if (!area.empty()) return area;
  make_private_folder(users_folder);
  area = users_folder / to_hex(random_secret());
  make_readable_folder(area);
  return area;
}

void Areas::show(const std::string& user, Isolation isolation, Software& software) {
  const fs::path area = fs::absolute(area_of(user));
  const fs::path place = isolation == Isolation::namespaces ? place_of_area : area;
  software.folders.push_back({.source = area, .place = place, .original = place_of_area});
  software.environment.push_back("P2HP_AREA=" + place.string());
}

Areas::Contents Areas::contents_of(const fs::path& area) {
  Contents contents;
  std::error_code gone;
  for (fs::recursive_directory_iterator next(area, gone), end; !gone && next != end;
       next.increment(gone)) {
    struct stat file{};
    if (::lstat(next->path().c_str(), &file) != 0) continue;
    const std::string path = next->path().native().substr(area.native().size() + 1);
    if (S_ISDIR(file.st_mode)) contents[path] = {.is_folder = true};
    if (!S_ISREG(file.st_mode)) continue;
    contents[path] = {.size = std::uint64_t(file.st_size),
                      .version = {file.st_ino, file.st_ctim.tv_sec, file.st_ctim.tv_nsec}};
  }
  return contents;
}

std::uint64_t Areas::cost_of(const Contents& contents) {
  std::uint64_t bytes = 0;
  for (const auto& [path, entry] : contents)
    bytes += DiskBudget::cost_of(std::max<std::uint64_t>(entry.size, 1));
  return bytes;
}

Blob Areas::blob_of(const fs::path& file, const Entry& entry) {
  if (entry.size < least_remembered_bytes) return Blob::of_file(file);
  std::unique_lock lock(hashing_);
  if (const auto known = blobs_.find(entry.version); known != blobs_.end()) return known->second;
  lock.unlock();
  const Blob blob = Blob::of_file(file);
  lock.lock();
  if (blobs_.size() == most_remembered) blobs_.clear();
  return blobs_[entry.version] = blob;
}

std::map<std::string, fs::path> Areas::all() const {
  std::map<std::string, fs::path> areas;
  std::error_code there_are_none;
  for (const fs::path& users_folder : fs::directory_iterator(folder_, there_are_none)) {
    const std::string name = users_folder.filename();
    if (name.starts_with(user_prefix))
      areas[name.substr(user_prefix.size())] = area_in(users_folder);
  }
  return areas;
}

std::uint64_t Areas::cost_beside(const fs::path& area) const {
  std::uint64_t bytes = 0;
  for (const auto& [user, other] : all()) bytes += other == area ? 0 : cost_of(contents_of(other));
  return bytes;
}

std::vector<std::string> Areas::shrink_to(std::uint64_t disk_limit) {
  const std::scoped_lock lock(changing);
  const std::map<std::string, fs::path> areas = all();
  std::vector<std::pair<std::uint64_t, std::string>> costs;
  std::uint64_t total = 0;
  for (const auto& [user, area] : areas)
    total += costs.emplace_back(cost_of(contents_of(area)), user).first;
  std::ranges::sort(costs);
  std::vector<std::string> emptied;
  for (; disk_limit != 0 && total > share_of(disk_limit); costs.pop_back()) {
    const auto& [cost, user] = costs.back();
    // The area itself stays, since sandboxes may have it open.
    for (const fs::path& entry : fs::directory_iterator(areas.at(user))) fs::remove_all(entry);
    total -= cost;
    emptied.push_back(user);
  }
  return emptied;
}

}  // namespace p2hp::worker
