#include "worker/os/linux/declared_files.hpp"

#include <fcntl.h>

#include <algorithm>

#include "fdtp/values/limits.hpp"
#include "fdtp/values/pattern.hpp"
#include "fdtp/values/text.hpp"
#include "worker/os/linux/folder_listing.hpp"

namespace p2hp::worker {
namespace {

/// What a listing spends on a file beside its path.
constexpr std::size_t entry_bytes = 64;

/// Whether files that the pattern matches can lie in a folder of that depth.
bool leads_into(const std::string& pattern, const std::string& folder, std::size_t depth) {
  std::size_t start = 0;
  for (; depth > 0; --depth) {
    const std::size_t end = pattern.find('/', start);
    if (pattern.substr(start, end - start) == "**") break;
    if (end == std::string::npos) return false;
    start = end + 1;
  }
  return start == 0 || matches(pattern.substr(0, start - 1), folder);
}

class Search {
 public:
  Search(const std::vector<std::string>& patterns, Inputs inputs, bool settled)
      : patterns_(patterns), inputs_(inputs), settled_(settled) {
    for (const std::string& pattern : patterns) {
      if (!has_wildcard(pattern)) owed_.emplace(as_path(pattern), "was not written");
    }
  }

  void search(const Descriptor& folder, const std::string& prefix, std::size_t depth) {
    for_each_entry(folder, [&](const char* name) {
      struct stat status{};
      if (!findings_.excess.empty()) return;
      const std::string path = prefix + name;
      const bool declared = matches_any(patterns_, path);
      if (!declared && !leads_to_declared(path, depth)) return;
      if (::fstatat(folder.get(), name, &status, AT_SYMLINK_NOFOLLOW) != 0) return;
      if (S_ISDIR(status.st_mode)) return descend(folder, name, path, depth);
      if (declared) take(path, status);
    });
  }

  Findings conclude() {
    if (!owed_.empty()) {
      findings_.missing = in_quotes(owed_.begin()->first) + " " + owed_.begin()->second;
    }
    return std::move(findings_);
  }

 private:
  bool leads_to_declared(const std::string& path, std::size_t depth) const {
    return std::ranges::any_of(
        patterns_, [&](const std::string& pattern) { return leads_into(pattern, path, depth); });
  }

  void descend(const Descriptor& folder, const char* name, const std::string& path,
               std::size_t depth) {
    owed_.erase(path);
    if (depth > limits::output_depth) {
      findings_.excess = "lie more than " + std::to_string(limits::output_depth) + " folders deep";
      return;
    }
    if (settled_)
      checked(::fchmodat(folder.get(), name, S_IRWXU, 0), "cannot open a task's folder");
    const Descriptor inner = try_subfolder(folder, name);
    if (inner) return search(inner, path + "/", depth + 1);
    if (settled_) throw os_error("cannot open a task's folder");
  }

  void take(const std::string& path, const struct stat& status) {
    if (S_ISLNK(status.st_mode)) return pass_over(path, "is a link or an input, not a new file");
    if (!S_ISREG(status.st_mode)) return pass_over(path, "is not a regular file");
    const auto is_among = [&](const Stamps& files) {
      const auto file = files.find(path);
      return file != files.end() && file->second == Stamp(status);
    };
    if (is_among(inputs_.own) || is_among(inputs_.of_job)) {
      return pass_over(path, "is an input, not a new file");
    }
    owed_.erase(path);
    findings_.files.emplace(path, status);
    listing_bytes_ += path.size() + entry_bytes;
    if (path.size() > limits::path_bytes) {
      findings_.excess =
          "have a path of more than " + std::to_string(limits::path_bytes) + " bytes";
    } else if (findings_.files.size() > limits::files_per_task) {
      findings_.excess = "are more than " + std::to_string(limits::files_per_task) + " files";
    } else if (listing_bytes_ > limits::task_listing_bytes) {
      findings_.excess = "have more than " +
                         std::to_string(limits::task_listing_bytes / limits::mebibyte) +
                         " MiB of names";
    }
  }

  void pass_over(const std::string& path, const char* why) {
    if (const auto owed = owed_.find(path); owed != owed_.end()) owed->second = why;
  }

  const std::vector<std::string>& patterns_;
  Inputs inputs_;
  bool settled_;
  std::map<std::string, const char*> owed_;  ///< With why each has not been found.
  std::size_t listing_bytes_ = 0;
  Findings findings_;
};

}  // namespace

Stamp::Stamp(const struct stat& status)
    : inode(status.st_ino),
      size(status.st_size),
      modified(
          std::chrono::seconds(std::clamp<std::int64_t>(status.st_mtim.tv_sec, 0, UINT32_MAX)) +
          std::chrono::nanoseconds(status.st_mtim.tv_nsec)),
      executable((status.st_mode & S_IXUSR) != 0) {}

Findings find_declared(const Descriptor& folder, const std::vector<std::string>& patterns,
                       Inputs inputs, bool settled) {
  Search search(patterns, inputs, settled);
  if (settled) checked(::fchmod(folder.get(), S_IRWXU), "cannot open a task's folder");
  try {
    search.search(folder, "", 1);
  } catch (const Error&) {
    if (settled) throw;
    return {};  // a running task may close or remove a folder at any moment
  }
  return search.conclude();
}

Descriptor open_found(const Descriptor& folder, const std::string& path, const Stamp& stamp) {
  Descriptor parent = try_subfolder(folder, ".");
  for (const fs::path& name : fs::path(path).parent_path()) {
    parent = try_subfolder(parent, name.c_str());
  }
  Descriptor file(::openat(parent.get(), fs::path(path).filename().c_str(),
                           O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  struct stat status{};
  if (::fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode) || Stamp(status) != stamp) {
    return {};
  }
  return file;
}

}  // namespace p2hp::worker
