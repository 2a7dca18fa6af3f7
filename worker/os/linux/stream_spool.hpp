#pragma once

#include "worker/os/linux/launcher_channel.hpp"

namespace p2hp::worker {

/// The file in which a launcher keeps one stream of a task, as the worker holds it.
class StreamSpool {
 public:
  explicit StreamSpool(fs::path path) : path_(std::move(path)) {}

  /// An empty file for the next task. The last one's serves again if it was not needed.
  const Descriptor& prepare();

  /// For when the task has ended. Returns the file's path if the stream is only there.
  fs::path conclude(Spooled spooled);

  Printed read(std::uint64_t offset, std::size_t most) const;

 private:
  fs::path path_;
  Descriptor file_;
};

}  // namespace p2hp::worker
