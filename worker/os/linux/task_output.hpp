#pragma once

#include <cstdint>
#include <string>

#include "worker/os/linux/launcher_channel.hpp"
#include "worker/os/linux/pipe.hpp"

namespace p2hp::worker {

/// One stream of a task. It stays in memory while it is short and nobody can have asked for it.
class StreamRecord {
 public:
  StreamRecord(Descriptor spool, std::size_t inline_size, std::uint64_t limit);

  const Pipe& pipe() const { return pipe_; }

  /// Takes one piece from the pipe without waiting, and says whether there was one.
  bool read();

  /// From now on all goes to the spool at once.
  void go_live();

  /// Ends the spool, if the limit was passed, with a remark and the stream's last bytes.
  void mark_gap();

  bool over_limit() const { return size_ > limit_; }
  std::uint64_t spooled_bytes() const { return written_; }
  Spooled spooled() const;
  /// The last `inline_size` bytes.
  std::string take_tail() { return std::move(tail_); }

 private:
  void write(std::string_view bytes);

  Pipe pipe_;
  Descriptor spool_;
  std::size_t inline_size_;
  std::uint64_t limit_;
  std::string tail_;
  std::uint64_t size_ = 0;
  std::uint64_t written_ = 0;
  bool live_ = false;
};

/// Collects what one task prints, in bounded memory.
struct TaskOutput {
  TaskOutput(const SandboxOptions& options, TaskDescriptors& descriptors);

  /// Takes what is left in the pipes.
  TaskReport finish();

  StreamRecord output;
  StreamRecord error;
};

}  // namespace p2hp::worker
