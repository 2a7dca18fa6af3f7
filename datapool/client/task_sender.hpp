#pragma once

#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <thread>

#include "datapool/client/session.hpp"

namespace p2hp::datapool {

/// Sends a job's tasks and their files to the Datapool in the background. One batch is on its way
/// at a time, so a task alone leaves at once and a stream of them batches by itself. Any thread may
/// call it. Once the Datapool has refused a batch, the calls that add or wait throw that refusal.
class TaskSender {
 public:
  using Contents = std::span<const transfer::Outgoing>;

  /// `count` is how many tasks the job has already.
  TaskSender(Session& session, JobId job, std::uint64_t count, bool closed);

  /// Gives the task its index. `files` are the contents of `task.files`, and are not needed once
  /// it returns. An input too long for a message becomes a file. Waits while a batch is unsent.
  TaskIndex add(wire::Task task, Contents files = {});

  /// The same, for an input that is not in the task yet.
  TaskIndex add(std::string_view input, wire::Task task, Contents files = {});

  /// Adds so many subtasks without an input, in constant time, and returns the first one's index.
  TaskIndex add_empty(std::uint64_t count);

  /// Waits until the tasks so far are durable.
  void flush();

  /// Waits until every task, and that there are no more, is durable.
  void close();

  /// Waits until every task is durable, or the time is up. What is unsent when the sender is
  /// destroyed is lost.
  void drain(Duration limit);

  /// Throws if the Datapool has refused a batch.
  void check() const;

  /// After a refusal, forgets it and the tasks that were not sent, and goes on from the job's own
  /// count. Otherwise does nothing.
  void recover(const wire::JobStatus& job);

  std::uint64_t count() const;

 private:
  using Uploads = std::map<Blob, std::string>;

  struct Batch {
    wire::AddTasks request;
    std::size_t request_bytes = 0;
    Uploads uploads;
    std::size_t upload_bytes = 0;

    bool is_empty() const;
    bool has_room() const;
  };

  Uploads hold_or_upload(const std::vector<transfer::Outgoing>& files);
  TaskIndex enqueue(wire::Task&& task, Uploads&& uploads);
  void require_room_for(std::uint64_t tasks) const;
  bool is_settled() const;
  void run(const std::stop_token& stop);
  void send(Batch batch, const std::stop_token& stop);

  Session& session_;
  JobId job_;
  mutable std::mutex mutex_;
  std::condition_variable_any added_;
  std::condition_variable progressed_;
  std::uint64_t count_;
  std::uint64_t durable_;
  bool closed_;
  Batch unsent_;
  bool sending_ = false;
  std::optional<Error> refusal_;
  std::jthread thread_;
};

}  // namespace p2hp::datapool
