#include "fdtp/values/frames.hpp"

#include <p2hp/error.hpp>

namespace p2hp {

void FrameReader::feed(std::string_view bytes) {
  buffer_.append(bytes);
}

std::optional<std::string_view> FrameReader::next() {
  const std::string_view unread = std::string_view(buffer_).substr(start_);
  if (unread.size() >= frame_header_size) {
    const std::size_t size = read_big_endian<frame_header_size>(unread);
    if (size > limit_) {
      throw Error(ErrorCode::protocol, "a frame of " + std::to_string(size) +
                                           " bytes exceeds the limit of " + std::to_string(limit_));
    }
    if (unread.size() >= frame_header_size + size) {
      start_ += frame_header_size + size;
      return unread.substr(frame_header_size, size);
    }
  }
  buffer_.erase(0, start_);
  start_ = 0;
  return std::nullopt;
}

}  // namespace p2hp
