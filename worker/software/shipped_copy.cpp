#include "worker/software/shipped_copy.hpp"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <unordered_set>

#include "worker/os/software_places.hpp"
#include "worker/software/relocation.hpp"

namespace p2hp::worker {
namespace {

void adapt_files(const Files& files, const fs::path& root, std::span<const ShownFolder> all) {
  const bool any_moved = std::ranges::any_of(all, has_moved);
  const bool is_of_conda = has_entry(root, conda_mark);
  std::unordered_set<std::string_view> unchanged_sources;
  std::vector<std::pair<fs::path, fs::path>> compiled;
  for (const wire::File& file : files) {
    if (!has_content(file)) continue;
    if (const std::optional<fs::path> source = python_source_of(file.path())) {
      compiled.emplace_back(file.path(), *source);
      continue;
    }
    const bool changed = any_moved && relocate_file(root / file.path(), all, is_of_conda);
    if (!changed && file.path().ends_with(".py")) unchanged_sources.insert(file.path());
  }
  for (const auto& [file, source] : compiled) {
    if (unchanged_sources.contains(source.native()))
      redate_compiled_python(root / file, root / source);
  }
}

void make_links(const Files& files, const ShownFolder& folder, std::span<const ShownFolder> all) {
  for (const wire::File& file : files) {
    if (file.kind() != wire::File::LINK) continue;
    const std::string target = relocated_target(file.target(), file.path(), folder, all);
    const bool is_path =
        !target.empty() && target.size() < PATH_MAX && target.find('\0') == std::string::npos;
    const fs::path link = folder.source / file.path();
    if (is_path) checked(::symlink(target.c_str(), link.c_str()), "cannot create " + link.string());
  }
}

}  // namespace

// Links come last, so nothing can be written or read through one.
void lay_out_shipped(const Files& files, const ShownFolder& folder,
                     std::span<const ShownFolder> all, const FetchSoftware& fetch) {
  fetch(make_folders_of(files, folder.source));
  adapt_files(files, folder.source, all);
  make_links(files, folder, all);
}

bool has_entry(const fs::path& folder, const char* name) {
  std::error_code missing;
  return fs::exists(fs::symlink_status(folder / name, missing));
}

}  // namespace p2hp::worker
