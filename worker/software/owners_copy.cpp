#include "worker/software/owners_copy.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "fdtp/schema/conversions.hpp"
#include "worker/os/software_places.hpp"

namespace p2hp::worker {
namespace {

/// Python checks these against their sources itself, and they differ between installations.
bool is_python_cache(const wire::File& file) {
  const fs::path path = file.path();
  return path.filename() == "__pycache__" || path.parent_path().filename() == "__pycache__";
}

/// `rights` are given as other users', which is what tasks are if root started the worker.
bool tasks_have_rights(const fs::path& path, const struct stat& status, mode_t rights) {
  if (::geteuid() == 0) return (status.st_mode & rights) == rights;
  return ::access(path.c_str(), static_cast<int>(rights)) == 0;
}

class Comparison {
 public:
  explicit Comparison(fs::path folder) : folder_(std::move(folder)) {}

  /// All but the content of a file.
  bool has_like(const wire::File& file) {
    if (file.kind() == wire::File::FOLDER) return has_folder(file.path());
    const fs::path path = folder_ / file.path();
    struct stat status{};
    if (!has_folder(fs::path(file.path()).parent_path()) || ::lstat(path.c_str(), &status) != 0) {
      return false;
    }
    if (file.kind() == wire::File::LINK) {
      return S_ISLNK(status.st_mode) && fs::read_symlink(path).native() == file.target();
    }
    const mode_t rights = file.kind() == wire::File::EXECUTABLE ? S_IROTH | S_IXOTH : S_IROTH;
    return S_ISREG(status.st_mode) && std::cmp_equal(status.st_size, file.blob().size()) &&
           tasks_have_rights(path, status, rights);
  }

 private:
  bool has_folder(const fs::path& relative) {
    if (found_.contains(relative)) return true;
    if (!relative.empty() && !has_folder(relative.parent_path())) return false;
    const fs::path path = folder_ / relative;
    struct stat status{};
    if (::lstat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
        !tasks_have_rights(path, status, S_IROTH | S_IXOTH)) {
      return false;
    }
    found_.insert(relative);
    return true;
  }

  fs::path folder_;
  std::set<fs::path> found_;
};

}  // namespace

std::optional<fs::path> find_shared(const fs::path& folder, const Preferences& preferences) {
  for (const std::string& shared : preferences.shared_folders) {
    if (!lies_in(folder, shared)) continue;
    std::error_code missing;
    const fs::path bound = fs::canonical(shared, missing);
    if (missing) continue;
    fs::path real = fs::canonical(folder, missing);
    if (!missing && lies_in(real, bound) && fs::is_directory(real, missing) &&
        can_be_shown(real, folder) && is_open_to_tasks(real)) {
      return real;
    }
  }
  return std::nullopt;
}

bool has_listed_content(const fs::path& folder, const Files& files) {
  Comparison comparison(folder);
  const auto looks_alike = [&](const wire::File& file) {
    return is_python_cache(file) || comparison.has_like(file);
  };
  const auto reads_alike = [&](const wire::File& file) {
    return is_python_cache(file) || !has_content(file) ||
           Blob::of_file(folder / file.path()) == from_wire(file.blob());
  };
  try {
    return std::ranges::all_of(files, looks_alike) && std::ranges::all_of(files, reads_alike);
  } catch (const std::exception&) {
    return false;  // the owner is changing it, so the job's own copy is the safer one
  }
}

}  // namespace p2hp::worker
