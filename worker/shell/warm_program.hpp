#pragma once

#include <functional>
#include <optional>

#include "fdtp/slot/protocol.hpp"
#include "fdtp/values/frames.hpp"
#include "worker/os/sandbox.hpp"
#include "worker/shell/job_folder.hpp"

namespace p2hp::worker {

/// A running subtask program, which takes batch after batch over its slot's socket.
class WarmProgram {
 public:
  enum class Fate {
    alive,
    exited,      ///< The sandbox can start another.
    misbehaved,  ///< The sandbox must go.
  };

  WarmProgram(Sandbox& sandbox, const wire::JobSpec& spec, const JobFolder& folder);

  /// Whether it has ended by itself between two batches.
  bool has_exited() const;

  /// Blocks. Moves each task of `progress.unstarted` that gets an answer to `progress.results`; if
  /// the program dies, only the task that it was running fails. When one task takes long, those
  /// behind it and the results so far go to `hand_over` at once.
  Fate run(Progress& progress, const std::function<void(Progress&&)>& hand_over);

 private:
  std::string encode(const std::vector<wire::Task>& tasks) const;
  /// Sends and receives what it can within the time. False at the socket's end.
  bool exchange(std::string_view& unsent, int milliseconds);
  wire::Result result_of(const wire::Task& task, const slot::Frame& answer) const;

  Sandbox& sandbox_;
  const JobFolder& folder_;
  Descriptor socket_;
  FrameReader incoming_{slot::frame_limit()};
};

}  // namespace p2hp::worker
