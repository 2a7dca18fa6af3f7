#include "fdtp/posix/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>

namespace p2hp {

Descriptor open_file(const fs::path& path, int flags, mode_t mode) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, mode));
  if (!file) {
    const ErrorCode code = errno == ENOENT ? ErrorCode::not_found : ErrorCode::failed;
    throw os_error("cannot open " + path.string(), code);
  }
  return file;
}

std::string read_file(const fs::path& path, std::size_t limit) {
  const Descriptor file = open_file(path, O_RDONLY);
  struct stat status{};
  checked(::fstat(file.get(), &status), "cannot examine a file");
  if (S_ISDIR(status.st_mode)) throw Error(ErrorCode::invalid, path.string() + " is a folder");
  std::string content;
  content.reserve(std::min<std::size_t>(status.st_size, limit));
  std::array<char, 65536> buffer;
  while (const std::size_t size = read_some(file.get(), buffer)) {
    if (size > limit - content.size()) {
      throw Error(ErrorCode::invalid, path.string() + " is longer than the limit of " +
                                          std::to_string(limit) + " bytes");
    }
    content.append(buffer.data(), size);
  }
  return content;
}

bool is_named(int descriptor, const fs::path& path) {
  struct stat opened{};
  struct stat named{};
  return ::fstat(descriptor, &opened) == 0 && ::stat(path.c_str(), &named) == 0 &&
         opened.st_ino == named.st_ino;
}

void write_file_durably(const fs::path& path, std::string_view content, mode_t mode) {
  const fs::path draft = path.string() + ".new";
  Descriptor file;
  do {
    file = open_file(draft, O_WRONLY | O_CREAT, mode);
    checked(TEMP_FAILURE_RETRY(::flock(file.get(), LOCK_EX)), "cannot lock " + draft.string());
  } while (!is_named(file.get(), draft));
  checked(::ftruncate(file.get(), 0), "cannot write " + draft.string());
  write_all(file.get(), content);
  checked(::fdatasync(file.get()), "cannot sync " + draft.string());
  checked(::rename(draft.c_str(), path.c_str()), "cannot write " + path.string());
  sync_folder(fs::absolute(path).parent_path());
}

void sync_folder(const fs::path& folder) {
  checked(::fsync(open_file(folder, O_RDONLY | O_DIRECTORY).get()),
          "cannot sync " + folder.string());
}

void make_private_folder(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  struct stat found{};
  if (!error && ::stat(folder.c_str(), &found) == 0 &&
      ((found.st_mode & S_ISVTX) != 0 || found.st_uid != ::geteuid())) {
    throw Error(ErrorCode::invalid,
                folder.string() +
                    " is shared, or belongs to another user; P2HP needs a folder of your own");
  }
  if (!error) fs::permissions(folder, fs::perms::owner_all, error);
  if (error) {
    throw Error(ErrorCode::failed, "cannot create " + folder.string() + ": " + error.message());
  }
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  std::string pattern = parent / "p2hp-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) {
    throw os_error("cannot create a folder in " + parent.string());
  }
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code left_behind;  // a destructor has nobody to tell
  fs::remove_all(path_, left_behind);
}

}  // namespace p2hp
