#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "worker/shell/errands.hpp"
#include "worker/shell/warm_program.hpp"

namespace p2hp::worker {

/// One slot: a thread, and a sandbox that it keeps while its tasks are of one job.
class Slot {
 public:
  /// `report` is called on the slot's thread.
  Slot(const Site& site, fs::path scratch, std::function<void(Progress&&)> report);
  ~Slot();

  /// The folder must be laid out, and hold what the tasks need.
  void run(std::shared_ptr<JobFolder> folder, Batch batch);
  void stop(const RangeSet& tasks, Parting parting);

  /// Kills and sweeps what the slot runs or keeps warm for a job whose folder has ended.
  void sweep_ended();

  /// Blocks. For any thread.
  wire::Peeked peek(const wire::Peek& request);

 private:
  void run_now(const std::shared_ptr<JobFolder>& folder, const Batch& batch, Progress& progress);
  void run_subtasks(const Batch& batch, Progress& progress);
  Bench bench() const { return {site_, *folder_, *sandbox_, orders_, report_}; }
  void open_sandbox(const std::shared_ptr<JobFolder>& folder, bool warm);
  void close_sandbox();

  const Site& site_;
  fs::path scratch_;
  std::function<void(Progress&&)> report_;
  Orders orders_;

  std::mutex peeking_;  // keeps the sandbox open; the event loop never waits for it
  std::mutex mutex_;    // for changing these three, and for reading them off the slot's thread
  bool stopping_ = false;
  std::shared_ptr<JobFolder> folder_;
  std::unique_ptr<Sandbox> sandbox_;

  fs::path handed_;
  std::optional<WarmProgram> program_;
  Errands thread_{1};
};

}  // namespace p2hp::worker
