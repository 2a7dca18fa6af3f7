#pragma once

#include <cstdint>
#include <string>

#include "worker/os/linux/launcher_channel.hpp"
#include "worker/os/linux/pipe.hpp"

namespace p2hp::worker {

/// Collects what one task prints, in bounded memory.
class TaskOutput {
 public:
  TaskOutput(const SandboxOptions& options, Descriptor spool);

  const Pipe& output_pipe() const { return output_pipe_; }
  const Pipe& error_pipe() const { return error_pipe_; }

  /// Each takes one piece from its pipe without waiting, and says whether there was one.
  bool read_output();
  bool read_error();

  bool over_limit() const { return over_limit_; }

  /// Takes what is left in the pipes. The report names a failure only if the limit was passed.
  TaskReport finish();

 private:
  const SandboxOptions& options_;
  Descriptor spool_;
  Pipe output_pipe_;
  Pipe error_pipe_;
  TaskReport report_;
  std::uint64_t output_size_ = 0;
  bool over_limit_ = false;
};

}  // namespace p2hp::worker
