#include "worker/software/relocation.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "worker/os/software_places.hpp"

namespace p2hp::worker {
namespace {

/// The length of the placeholder that conda replaces with an environment's path and NUL bytes.
constexpr std::size_t conda_placeholder_bytes = 255;
constexpr std::size_t longest_interpreter_line = 255;

class MappedFile {
 public:
  explicit MappedFile(const fs::path& path) {
    const Descriptor file = open_file(path, O_RDONLY | O_NOFOLLOW);
    size_ = checked(::lseek(file.get(), 0, SEEK_END), "cannot measure " + path.string());
    if (size_ > 0) start_ = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
    if (start_ == MAP_FAILED) throw os_error("cannot read " + path.string());
  }
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile() {
    if (size_ > 0) ::munmap(start_, size_);
  }

  std::string_view bytes() const { return {static_cast<const char*>(start_), size_}; }

 private:
  void* start_ = nullptr;
  std::size_t size_ = 0;
};

struct Edit {
  std::size_t offset = 0;
  std::size_t size = 0;
  std::string replacement;
};

/// The edits are in order and apart.
void replace_file(const fs::path& path, std::string_view old, const std::vector<Edit>& edits) {
  checked(::unlink(path.c_str()), "cannot replace " + path.string());
  const Descriptor file = open_file(path, O_WRONLY | O_CREAT | O_EXCL);
  std::size_t done = 0;
  for (const Edit& edit : edits) {
    write_all(file.get(), old.substr(done, edit.offset - done));
    write_all(file.get(), edit.replacement);
    done = edit.offset + edit.size;
  }
  write_all(file.get(), old.substr(done));
  checked(::fchmod(file.get(), 0555), "cannot replace " + path.string());
}

/// The kernel takes neither a long line nor a path with a space. Then the PATH must serve.
std::optional<Edit> interpreter_by_name(std::string_view text, const Mention& first,
                                        std::span<const ShownFolder> folders) {
  const std::string_view line = text.substr(0, text.find('\n'));
  if (!line.starts_with("#!") || line.find_first_not_of(" \t", 2) != first.offset) {
    return std::nullopt;
  }
  if (first.folder->place.native().find_first_of(" \t") == std::string::npos &&
      relocated(line, folders).size() <= longest_interpreter_line) {
    return std::nullopt;
  }
  const std::size_t end =
      line.find_first_of(" \t", first.offset + first.folder->original.native().size());
  const std::size_t name = line.rfind('/', end) + 1;
  if (name < first.offset + first.folder->original.native().size()) return std::nullopt;
  return Edit{0, name, end == std::string_view::npos ? "#!/usr/bin/env " : "#!/usr/bin/env -S "};
}

std::vector<Edit> edits_of_text(std::string_view text, const std::vector<Mention>& mentions,
                                std::span<const ShownFolder> folders) {
  std::vector<Edit> edits;
  if (auto edit = interpreter_by_name(text, mentions.front(), folders)) edits.push_back(*edit);
  const std::size_t done = edits.empty() ? 0 : edits.front().size;
  for (const auto& [offset, folder] : mentions) {
    if (offset >= done) edits.push_back({offset, folder->original.native().size(), folder->place});
  }
  return edits;
}

/// Nothing may shift in a program, so a string changes only within its padding.
std::vector<Edit> edits_of_binary(std::string_view bytes, const std::vector<Mention>& mentions,
                                  std::span<const ShownFolder> folders) {
  std::vector<Edit> edits;
  std::size_t end = 0;
  for (const auto& [offset, folder] : mentions) {
    if (offset < end) continue;
    end = bytes.find('\0', offset);
    if (end == std::string_view::npos) break;
    const std::size_t padding =
        std::min(bytes.find_first_not_of('\0', end), bytes.size()) - end - 1;
    if (folder->original.native().size() + padding < conda_placeholder_bytes) continue;
    std::string changed = relocated(bytes.substr(offset, end - offset), folders);
    if (changed.size() > end - offset + padding) continue;
    changed.resize(std::max(changed.size(), end - offset), '\0');
    const std::size_t size = changed.size();
    edits.push_back({offset, size, std::move(changed)});
  }
  return edits;
}

std::string little_endian(std::uint32_t number) {
  std::string bytes;
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(number >> shift);
  return bytes;
}

}  // namespace

std::string relocated_target(const std::string& target, const fs::path& path,
                             const ShownFolder& folder, std::span<const ShownFolder> all) {
  if (target.starts_with('/')) return relocated(target, all);
  const fs::path inside = (path.parent_path() / target).lexically_normal();
  if (!lies_in(inside, "..") || std::ranges::none_of(all, has_moved)) return target;
  return relocated((folder.original / inside).lexically_normal().native(), all);
}

bool relocate_file(const fs::path& file, std::span<const ShownFolder> folders, bool is_of_conda) {
  const MappedFile mapped(file);
  const std::string_view bytes = mapped.bytes();
  const bool is_text = bytes.find('\0') == std::string_view::npos;
  if (!is_text && !is_of_conda) return false;
  const std::vector<Mention> mentions = find_mentions(bytes, folders);
  if (mentions.empty()) return false;
  const std::vector<Edit> edits =
      is_text ? edits_of_text(bytes, mentions, folders) : edits_of_binary(bytes, mentions, folders);
  if (!edits.empty()) replace_file(file, bytes, edits);
  return !edits.empty();
}

std::optional<fs::path> python_source_of(const fs::path& compiled) {
  if (compiled.extension() != ".pyc" || compiled.parent_path().filename() != "__pycache__") {
    return std::nullopt;
  }
  const std::string name = compiled.filename();
  return compiled.parent_path().parent_path() / (name.substr(0, name.find('.')) + ".py");
}

// Its header has four numbers: Python's version, flags, and the source's time and size.
void redate_compiled_python(const fs::path& compiled, const fs::path& source) {
  struct stat status{};
  checked(::lstat(source.c_str(), &status), "cannot examine " + source.string());
  const MappedFile mapped(compiled);
  const std::string_view bytes = mapped.bytes();
  if (bytes.size() < 16 || bytes.substr(4, 4) != little_endian(0) ||
      bytes.substr(12, 4) != little_endian(status.st_size)) {
    return;
  }
  replace_file(compiled, bytes, {{8, 4, little_endian(status.st_mtime)}});
}

}  // namespace p2hp::worker
