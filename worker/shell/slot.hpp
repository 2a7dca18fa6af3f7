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
  Slot(Isolation isolation, fs::path scratch, std::function<void(Progress&&)> report);
  ~Slot();

  void run(std::shared_ptr<JobFolder> folder, Description job, std::vector<wire::Task> tasks);

  /// Kills and sweeps what the slot runs or keeps warm for a job whose folder has ended.
  void sweep_ended();

 private:
  void run_now(const std::shared_ptr<JobFolder>& folder, const wire::JobSpec& spec,
               Progress& progress);
  void run_command(const wire::JobSpec& spec, Progress& progress);
  void run_subtasks(const wire::JobSpec& spec, Progress& progress);
  void open_sandbox(const std::shared_ptr<JobFolder>& folder);
  void close_sandbox();

  Isolation isolation_;
  fs::path scratch_;
  std::function<void(Progress&&)> report_;

  std::mutex mutex_;  // for changing these three, and for reading them off the slot's thread
  bool stopping_ = false;
  std::shared_ptr<JobFolder> folder_;
  std::unique_ptr<Sandbox> sandbox_;

  std::optional<WarmProgram> program_;
  Errands thread_{1};
};

}  // namespace p2hp::worker
