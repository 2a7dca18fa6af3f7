#pragma once

#include <p2hp/error.hpp>

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace p2hp {

/// Owns a file descriptor. Every descriptor in P2HP is opened close-on-exec.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(other.release()) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() { close(); }

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  void close();
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

/// The error for a failed system call: "<what>: <errno's text>".
Error os_error(const std::string& what, ErrorCode code = ErrorCode::failed);

/// Returns a system call's result, or throws `os_error(what)` if it is negative.
template <typename Number>
Number checked(Number result, std::string_view what) {
  if (result < 0) throw os_error(std::string(what));
  return result;
}

/// Writes everything to a blocking descriptor.
void write_all(int fd, std::string_view bytes);

/// Reads what one `read` gives from a blocking descriptor; 0 at its end.
std::size_t read_some(int fd, std::span<char> buffer);

}  // namespace p2hp
