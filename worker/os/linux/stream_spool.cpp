#include "worker/os/linux/stream_spool.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace p2hp::worker {

const Descriptor& StreamSpool::prepare() {
  if (file_) return file_;
  ::unlink(path_.c_str());  // in case the caller had no use for the last one
  file_ = open_file(path_, O_RDWR | O_CREAT | O_EXCL);
  return file_;
}

fs::path StreamSpool::conclude(Spooled spooled) {
  if (spooled != Spooled::nothing) file_.close();
  return spooled == Spooled::all ? path_ : fs::path();
}

Printed StreamSpool::read(std::uint64_t offset, std::size_t most) const {
  constexpr std::string_view cannot_read = "cannot read what a task has printed";
  if (!file_) return {};
  struct stat status{};
  checked(::fstat(file_.get(), &status), cannot_read);
  Printed printed{.size = static_cast<std::uint64_t>(status.st_size)};
  if (offset >= printed.size) return printed;
  std::string& bytes = printed.bytes;
  bytes.resize(std::min<std::uint64_t>(most, printed.size - offset));
  bytes.resize(checked(::pread(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)),
                       cannot_read));
  return printed;
}

}  // namespace p2hp::worker
