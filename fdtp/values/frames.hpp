#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// The framing of every byte stream in P2HP: a length of four bytes, big-endian, then the body.
namespace p2hp {

inline constexpr std::size_t frame_header_size = 4;

template <std::size_t width>
void append_big_endian(std::string& bytes, std::uint64_t value) {
  for (std::size_t i = width; i-- > 0;) bytes.push_back(static_cast<char>(value >> (8 * i)));
}

/// There must be `width` bytes.
template <std::size_t width>
std::uint64_t read_big_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < width; ++i) value = value << 8 | static_cast<unsigned char>(bytes[i]);
  return value;
}

/// The body must follow.
inline void begin_frame(std::string& bytes, std::size_t body_size) {
  append_big_endian<frame_header_size>(bytes, body_size);
}

/// Cuts a stream into frames. It holds only what has arrived, whatever length a header claims.
class FrameReader {
 public:
  explicit FrameReader(std::size_t limit) : limit_(limit) {}

  void feed(std::string_view bytes);

  /// The next whole body, valid until the next call. Throws as soon as a header exceeds the limit.
  std::optional<std::string_view> next();

  /// Gives back the memory of a long frame that is gone.
  void shrink() { buffer_.shrink_to_fit(); }

 private:
  std::size_t limit_;
  std::string buffer_;
  std::size_t start_ = 0;
};

}  // namespace p2hp
