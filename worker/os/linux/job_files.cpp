#include "worker/os/linux/job_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "worker/os/linux/file_copies.hpp"
#include "worker/os/linux/folder_listing.hpp"
#include "worker/os/linux/folder_removal.hpp"

namespace p2hp::worker {
namespace {

constexpr std::size_t most_copied_entries = 2000;
constexpr std::uint64_t most_copied_bytes = 64 * limits::mebibyte;

/// Where there are mounts, they are cheaper than more copies than this.
constexpr std::size_t few_entries = 64;
constexpr std::uint64_t few_bytes = 4 * limits::mebibyte;
constexpr std::size_t most_mounts = 10'000;

std::array<std::int64_t, 4> version_of(const struct stat& status) {
  const auto nanoseconds = [](const timespec& time) {
    return time.tv_sec % UINT32_MAX * std::nano::den + time.tv_nsec;
  };
  return {static_cast<std::int64_t>(status.st_ino), status.st_mode, nanoseconds(status.st_mtim),
          nanoseconds(status.st_ctim)};
}

}  // namespace

JobFiles::JobFiles(TaskSite site, Isolation isolation)
    : site_(std::move(site)), budget_{most_copied_entries, most_copied_bytes} {
  Budget few{few_entries, few_bytes};
  std::size_t mounts_left = isolation == Isolation::namespaces ? most_mounts : 0;
  for (const std::string& name : entry_names(site_.inputs)) {
    const Budget before = few;
    Node node = plan(name, mounts_left > 0 ? few : budget_);
    if (mounts_left > 0 && has_links(node)) {
      node = {name, Node::Kind::mount};
      few = before;
      --mounts_left;
    }
    top_.children.push_back(std::move(node));
  }
}

JobFiles::Node JobFiles::plan(const fs::path& path, Budget& budget) const {
  Node node{path};
  if (budget.entries == 0) return node;
  struct stat status{};
  checked(::lstat((site_.inputs / path).c_str(), &status), "cannot examine a job's file");
  if (S_ISDIR(status.st_mode)) {
    node.kind = Node::Kind::folder;
    --budget.entries;
    for (const std::string& name : entry_names(site_.inputs / path)) {
      node.children.push_back(plan(path / name, budget));
    }
  } else if (S_ISREG(status.st_mode) && std::cmp_less_equal(status.st_size, budget.bytes)) {
    node.kind = Node::Kind::copy;
    --budget.entries;
    budget.bytes -= status.st_size;
  }
  return node;
}

bool JobFiles::has_links(const Node& node) {
  return node.kind == Node::Kind::link || std::ranges::any_of(node.children, has_links);
}

std::vector<std::string> JobFiles::mounted() const {
  std::vector<std::string> names;
  for (const Node& node : top_.children) {
    if (node.kind == Node::Kind::mount) names.push_back(node.path);
  }
  return names;
}

void JobFiles::mend() {
  if (top_.children.empty()) return;
  if (!folder_) {
    folder_ = open_file(site_.path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    // From outside, a mounted file looks like an empty one, which must not pass for an output.
    for (const std::string& name : mounted()) stamps_.emplace(name, status_of(name));
  }
  const auto version = version_of(status_of(top_.path));
  mend_all(top_.children, std::exchange(top_.version, version) != version);
}

void JobFiles::open_up(const fs::path& path) {
  if (path.empty()) return;
  const std::string name = *path.begin();
  const auto node = std::ranges::lower_bound(top_.children, name, {}, &Node::path);
  if (node == top_.children.end() || node->path != name || node->kind != Node::Kind::mount) return;
  *node = plan(name, budget_);
  remove_entry(site_.path / name);  // which takes the mount off in the sandbox
  node->kind == Node::Kind::folder ? mend_folder(*node) : mend_file(*node);
}

bool JobFiles::mend_all(std::vector<Node>& nodes, bool folder_has_changed) {
  bool changed = false;
  for (Node& node : nodes) {
    if (node.kind == Node::Kind::folder) {
      changed = mend_folder(node) || changed;
    } else if (node.kind == Node::Kind::copy ||
               (node.kind == Node::Kind::link && folder_has_changed)) {
      changed = mend_file(node) || changed;
    }
  }
  return changed;
}

bool JobFiles::mend_folder(Node& node) {
  const struct stat status = status_of(node.path);
  const bool is_missing = !S_ISDIR(status.st_mode);
  const bool has_changed = is_missing || version_of(status) != node.version;
  const auto open = [&] { return open_file(site_.path / node.path, O_RDONLY | O_DIRECTORY); };
  if (is_missing) {
    place_folder(site_.path / node.path);
  } else if (has_changed) {
    checked(::fchmodat(folder_.get(), node.path.c_str(), 0755, 0), "cannot reopen a task's folder");
    empty_folder(open(), entry_names(site_.inputs / node.path));
  }
  if (mend_all(node.children, has_changed) || has_changed) {
    backdate(open());
    node.version = version_of(status_of(node.path));
  }
  return is_missing;
}

bool JobFiles::mend_file(Node& node) {
  struct stat status = status_of(node.path);
  if (status.st_mode != 0 && version_of(status) == node.version) return false;
  const fs::path place = site_.path / node.path;
  if (node.kind == Node::Kind::copy) {
    const fs::path source = site_.inputs / node.path;
    checked(::stat(source.c_str(), &status), "cannot examine a job's file");
    status = place_copy(source, place, (status.st_mode & S_IXUSR) != 0 ? 0555 : 0444);
    stamps_.insert_or_assign(node.path, Stamp(status));
  } else {
    remove_entry(place);
    checked(::symlink((site_.shown_inputs / node.path).c_str(), place.c_str()),
            "cannot link an input into the task's folder");
    status = status_of(node.path);
  }
  node.version = version_of(status);
  return true;
}

struct stat JobFiles::status_of(const std::string& path) const {
  struct stat status{};
  if (::fstatat(folder_.get(), path.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0) return {};
  return status;
}

}  // namespace p2hp::worker
