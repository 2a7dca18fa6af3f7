#include "datapool/server/backup/record_file.hpp"

#include <fcntl.h>

#include "datapool/server/ledger/records.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool {
namespace {

constexpr std::size_t buffer_bytes = 256 * limits::kibibyte;

void note_reference(std::string_view key, std::set<Digest>& blobs) {
  if (key.starts_with(Key(Table::references))) blobs.insert(digest_in(key));
}

}  // namespace

std::set<Digest> write_record_file(Store& store, const fs::path& path, std::uint64_t most_bytes) {
  const Descriptor file = open_file(path, O_WRONLY | O_CREAT | O_EXCL);
  std::string buffer;
  const auto flush = [&] {
    if (buffer.size() > most_bytes) throw Error(ErrorCode::failed, "the disk is too full");
    most_bytes -= buffer.size();
    write_all(file.get(), buffer);
    buffer.clear();
  };
  std::set<Digest> blobs;
  store.scan("", "", [&](std::string_view key, std::string_view value) {
    note_reference(key, blobs);
    for (const std::string_view body : {key, value}) {
      begin_frame(buffer, body.size());
      buffer += body;
    }
    if (buffer.size() >= buffer_bytes) flush();
    return true;
  });
  flush();
  return blobs;
}

std::set<Digest> read_record_file(
    const fs::path& path,
    const std::function<void(std::string_view key, std::string_view value)>& take) {
  const Descriptor file = open_file(path, O_RDONLY);
  FrameReader frames(limits::gibibyte);
  std::vector<char> buffer(buffer_bytes);
  std::set<Digest> blobs;
  std::string key;
  std::uint64_t whole_records_end = 0;
  while (const std::size_t size = read_some(file.get(), buffer)) {
    frames.feed({buffer.data(), size});
    while (const std::optional<std::string_view> body = frames.next()) {
      if (key.empty()) {
        key = *body;
        continue;
      }
      note_reference(key, blobs);
      take(key, *body);
      whole_records_end += 2 * frame_header_size + key.size() + body->size();
      key.clear();
    }
  }
  if (whole_records_end != fs::file_size(path)) {
    throw Error(ErrorCode::corrupt, path.string() + " is cut short");
  }
  return blobs;
}

}  // namespace p2hp::datapool
