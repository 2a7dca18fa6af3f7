#include "apps/clustalw/command/output_file.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <p2hp/error.hpp>

#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

namespace p2hp::clustalw {
namespace {

namespace fs = std::filesystem;

std::error_code last_error() {
  return {errno, std::generic_category()};
}

Error cannot_write(ErrorCode code, const fs::path& path, std::error_code cause) {
  return {code, fmt::format("{}: cannot write this file: {}", path.string(), cause.message())};
}

std::error_code write_in_place(const fs::path& path, std::string_view content) {
  std::ofstream file(path, std::ios::binary);
  file << content;
  file.close();
  return file ? std::error_code() : last_error();
}

std::error_code write_and_rename(const fs::path& path, std::string_view content) {
  const fs::path draft = path.parent_path() / fmt::format(".p2hp-clustalw-{}.part", ::getpid());
  std::error_code failure = write_in_place(draft, content);
  if (!failure) fs::rename(draft, path, failure);
  std::error_code second_failure;  // the first is the one to report
  if (failure) fs::remove(draft, second_failure);
  return failure;
}

/// Why `OutputFile::write` would fail, if that can be told beforehand.
std::error_code obstacle_to_writing(const fs::path& path) {
  std::error_code failure;
  const fs::file_status status = fs::status(path, failure);
  if (!fs::status_known(status)) return failure;
  if (fs::is_directory(status)) return std::make_error_code(std::errc::is_a_directory);
  if (fs::exists(status) && ::access(path.c_str(), W_OK) != 0) return last_error();
  if (fs::is_other(status)) return {};
  const fs::path file = fs::exists(status) ? fs::canonical(path) : path;
  const fs::path folder = file.parent_path() / ".";
  return ::access(folder.c_str(), W_OK) == 0 ? std::error_code() : last_error();
}

}  // namespace

OutputFile::OutputFile(fs::path path, const fs::path& input_file) : path_(std::move(path)) {
  if (std::error_code not_comparable; fs::equivalent(path_, input_file, not_comparable)) {
    throw Error(ErrorCode::invalid,
                path_.string() + ": this is the input file; choose another name for the output");
  }
  if (const auto obstacle = obstacle_to_writing(path_)) {
    throw cannot_write(ErrorCode::invalid, path_, obstacle);
  }
}

void OutputFile::write(std::string_view content) const {
  // Renaming must not replace a device, a pipe or a symbolic link.
  const std::error_code failure = fs::is_other(path_)
                                      ? write_in_place(path_, content)
                                      : write_and_rename(fs::weakly_canonical(path_), content);
  if (failure) throw cannot_write(ErrorCode::failed, path_, failure);
}

}  // namespace p2hp::clustalw
