#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <thread>

#include "apps/p2hp/posix/signals.hpp"
#include "datapool/client/session.hpp"

namespace p2hp::cli {

/// A job, or a chain, that is removed again unless it is kept: by the destructor, and when a signal
/// ends the command. There is one at a time.
class TentativeJob {
 public:
  explicit TentativeJob(datapool::Session& session);
  ~TentativeJob();

  /// Submits the job, or its next step.
  wire::JobStatus submit(wire::JobSpec spec);

  void keep();

 private:
  void await_signal();
  void remove();

  datapool::Session& session_;
  std::timed_mutex submitting_;
  std::atomic<std::uint64_t> job_ = 0;
  std::optional<CaughtSignals> caught_;
  Descriptor signals_in_;
  Descriptor signals_out_;
  std::jthread watcher_;
};

}  // namespace p2hp::cli
