#pragma once

#include <p2hp/job_options.hpp>

#include <atomic>

#include "datapool/client/lookout.hpp"
#include "datapool/client/task_sender.hpp"

namespace p2hp::sdk {

/// The submitting half of a job. It bounds the unfinished subtasks, and goes quiet when the job
/// ends in a way that its main task asked for. One thread adds; any may make the other calls.
class Workpile {
 public:
  /// `limit` is `JobOptions::workpile`.
  Workpile(datapool::Session& session, const wire::JobStatus& job, std::uint64_t limit);

  /// Gives the unsent subtasks a few seconds.
  ~Workpile();

  /// Each is empty once the job has so ended.
  std::optional<TaskIndex> submit(std::string_view input, const SubtaskOptions& options);
  std::optional<TaskIndex> apply(std::uint64_t count);

  /// Each waits until all subtasks are durable.
  void flush();
  void close();

  /// Throws if subtasks were lost, whose results must then not be waited for.
  void check();

  /// Takes in what has finished, and whether the job has ended. Throws if someone else has
  /// cancelled it and `must_go_on`.
  void note(const wire::JobStatus& job, bool must_go_on);

  /// The main task ends the job itself.
  void abandon() { ended_ = true; }

  /// Calls `retry`, which gives the job another round, and takes subtasks again.
  void reopen(const std::function<void()>& retry);

  std::uint64_t size() const { return sender_.count(); }

  /// Whether it is certain that no subtask has an input, a file or a deadline.
  bool has_only_applied() const { return has_only_applied_; }

 private:
  /// Whether the action was carried out before the job ended.
  bool unless_ended(const auto& action);
  void wait_for_room();
  bool is_too_late() const;
  std::uint64_t limit() const;
  std::int64_t pool_time();

  datapool::Session& session_;
  JobId job_;
  std::uint64_t limit_;
  datapool::TaskSender sender_;
  datapool::Lookout lookout_;
  Instant hard_deadline_;
  std::atomic<std::uint64_t> finished_ = 0;
  std::atomic<bool> ended_ = false;
  std::atomic<bool> has_only_applied_;
  std::uint64_t submitted_ = 0;
  std::uint64_t submitted_bytes_ = 0;
  PoolClock clock_;
  Date clock_read_{};
};

}  // namespace p2hp::sdk
