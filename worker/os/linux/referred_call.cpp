#include "worker/os/linux/referred_call.hpp"

#include <sys/uio.h>

#include <climits>

namespace p2hp::worker {

std::size_t ReferredCall::copy(std::size_t argument, void* target, std::size_t size) const {
  const iovec here{target, size};
  // NOLINTNEXTLINE(performance-no-int-to-ptr): an address in another process
  const iovec there{reinterpret_cast<void*>(arguments.at(argument)), size};
  return std::max<ssize_t>(::process_vm_readv(caller, &here, 1, &there, 1, 0), 0);
}

std::optional<std::string> ReferredCall::path(std::size_t argument) const {
  std::array<char, PATH_MAX> buffer;
  const std::string_view bytes(buffer.data(), copy(argument, buffer.data(), buffer.size()));
  const std::size_t end = bytes.find('\0');
  if (end == std::string_view::npos) return std::nullopt;
  return std::string(bytes.substr(0, end));
}

}  // namespace p2hp::worker
