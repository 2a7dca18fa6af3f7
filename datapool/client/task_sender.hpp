#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>

#include "datapool/client/session.hpp"

namespace p2hp::datapool {

/// Sends a job's subtasks to the Datapool in the background. One batch is on its way at a time, so
/// a subtask alone leaves at once and a stream of them batches by itself.
class TaskSender : public std::enable_shared_from_this<TaskSender> {
 public:
  /// `count` is how many subtasks the job has already.
  TaskSender(Session& session, JobId job, std::uint64_t count, bool closed)
      : session_(session), job_(job), count_(count), closed_(closed) {}

  /// Gives the task its index. Waits while a whole batch is unsent.
  TaskIndex add(wire::Task task);

  /// Waits until every task, and that there are no more, is durable.
  void close();

  /// Waits until every task is durable, or the time is up.
  void drain(Duration limit);

  /// Throws if the Datapool has refused a batch.
  void check() const;

  std::uint64_t count() const;

 private:
  void send_if_idle();
  void on_answer(wire::Message&& answer);

  Session& session_;
  JobId job_;
  mutable std::mutex mutex_;
  std::condition_variable answered_;
  std::uint64_t count_;
  bool closed_;
  wire::AddTasks unsent_;
  std::size_t unsent_bytes_ = 0;
  bool sending_ = false;
  std::optional<Error> refusal_;
};

}  // namespace p2hp::datapool
