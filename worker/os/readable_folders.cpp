#include "worker/os/readable_folders.hpp"

#include <unordered_set>

#include "fdtp/schema/conversions.hpp"

namespace p2hp::worker {
namespace {

void make_with_parents(const fs::path& folder, std::unordered_set<std::string>& made) {
  if (made.contains(folder.native())) return;
  make_with_parents(folder.parent_path(), made);
  make_readable_folder(folder);
  made.insert(folder.native());
}

}  // namespace

void make_readable_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directory(folder, error);
  if (!error) fs::permissions(folder, fs::perms(0755), error);
  if (error)
    throw Error(ErrorCode::failed, "cannot create " + folder.string() + ": " + error.message());
}

std::vector<WantedFile> make_folders_of(const Files& files, const fs::path& root) {
  make_readable_folder(root);
  std::unordered_set<std::string> made = {root.native()};
  std::vector<WantedFile> wanted;
  for (const wire::File& file : files) {
    const fs::path place = root / file.path();
    make_with_parents(file.kind() == wire::File::FOLDER ? place : place.parent_path(), made);
    if (has_content(file)) wanted.push_back({from_wire(file.blob()), place, bundled_in(file)});
  }
  return wanted;
}

}  // namespace p2hp::worker
