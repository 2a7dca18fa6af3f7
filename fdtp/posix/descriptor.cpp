#include "fdtp/posix/descriptor.hpp"

#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace p2hp {

void Descriptor::close() {
  if (fd_ >= 0) ::close(release());
}

Error os_error(const std::string& what, ErrorCode code) {
  const int number = errno;
  return {code, what + ": " + std::generic_category().message(number)};
}

void write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(fd, bytes.data(), bytes.size()));
    bytes.remove_prefix(checked(written, "cannot write"));
  }
}

std::size_t read_some(int fd, std::span<char> buffer) {
  return checked(TEMP_FAILURE_RETRY(::read(fd, buffer.data(), buffer.size())), "cannot read");
}

}  // namespace p2hp
