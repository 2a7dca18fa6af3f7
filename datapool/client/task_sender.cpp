#include "datapool/client/task_sender.hpp"

#include <fmt/format.h>

#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool {
namespace {

/// The files of one batch wait in memory and share a transfer and its syncs. A task that has more
/// than this is worth a transfer of its own.
constexpr std::size_t upload_batch_bytes = 8 * limits::mebibyte;

}  // namespace

bool TaskSender::Batch::is_empty() const {
  return request.tasks().empty() && request.fill_to() == 0 && !request.close();
}

bool TaskSender::Batch::has_room() const {
  return request_bytes < limits::batch_bytes && upload_bytes < upload_batch_bytes &&
         request.fill_to() == 0;
}

TaskSender::TaskSender(Session& session, JobId job, std::uint64_t count, bool closed)
    : session_(session),
      job_(job),
      count_(count),
      durable_(count),
      closed_(closed),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

TaskIndex TaskSender::add(wire::Task task, Contents files) {
  const std::string input = std::exchange(*task.mutable_input(), {});
  return add(input, std::move(task), files);
}

TaskIndex TaskSender::add(std::string_view input, wire::Task task, Contents files) {
  std::vector<transfer::Outgoing> contents(files.begin(), files.end());
  if (input.size() > limits::inline_value) {
    contents.push_back({Blob::of(input), input});
    *task.mutable_large_input() = to_wire(contents.back().blob);
  } else {
    task.set_input(input.data(), input.size());
  }
  return enqueue(std::move(task), hold_or_upload(contents));
}

TaskSender::Uploads TaskSender::hold_or_upload(const std::vector<transfer::Outgoing>& files) {
  std::uint64_t bytes = 0;
  for (const transfer::Outgoing& file : files) bytes += file.blob.size;
  if (bytes > upload_batch_bytes) {
    session_.put_files(files);
    return {};
  }
  Uploads held;
  for (const auto& [blob, source] : files) {
    const auto* path = std::get_if<fs::path>(&source);
    held.emplace(blob, path != nullptr ? read_file(*path, blob.size)
                                       : std::string(std::get<std::string_view>(source)));
  }
  return held;
}

TaskIndex TaskSender::enqueue(wire::Task&& task, Uploads&& uploads) {
  std::unique_lock lock(mutex_);
  progressed_.wait(lock, [this] { return unsent_.has_room() || refusal_; });
  require_room_for(1);
  if (unsent_.is_empty()) added_.notify_one();
  task.set_index(count_);
  unsent_.request_bytes += weight(task);
  *unsent_.request.add_tasks() = std::move(task);
  for (auto& [blob, bytes] : uploads) {
    if (unsent_.uploads.emplace(blob, std::move(bytes)).second) unsent_.upload_bytes += blob.size;
  }
  return count_++;
}

TaskIndex TaskSender::add_empty(std::uint64_t count) {
  const std::scoped_lock lock(mutex_);
  require_room_for(count);
  if (count > 0) unsent_.request.set_fill_to(count_ + count);
  added_.notify_one();
  return std::exchange(count_, count_ + count);
}

void TaskSender::require_room_for(std::uint64_t tasks) const {
  if (refusal_) throw Error(*refusal_);
  if (closed_) throw Error(ErrorCode::invalid, "the job is closed and takes no more subtasks");
  if (tasks > limits::tasks_per_job - count_) {
    throw Error(ErrorCode::invalid,
                fmt::format("a job has at most {} tasks", limits::tasks_per_job));
  }
}

bool TaskSender::is_settled() const {
  return refusal_ || (!sending_ && unsent_.is_empty());
}

void TaskSender::flush() {
  std::unique_lock lock(mutex_);
  const std::uint64_t count = count_;
  progressed_.wait(lock, [&] { return durable_ >= count || is_settled(); });
  if (refusal_) throw Error(*refusal_);
}

void TaskSender::close() {
  std::unique_lock lock(mutex_);
  if (!std::exchange(closed_, true)) unsent_.request.set_close(true);
  added_.notify_one();
  progressed_.wait(lock, [this] { return is_settled(); });
  if (refusal_) throw Error(*refusal_);
}

void TaskSender::drain(Duration limit) {
  std::unique_lock lock(mutex_);
  progressed_.wait_for(lock, limit, [this] { return is_settled(); });
}

void TaskSender::check() const {
  const std::scoped_lock lock(mutex_);
  if (refusal_) throw Error(*refusal_);
}

void TaskSender::recover(const wire::JobStatus& job) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(refusal_, std::nullopt)) return;
  unsent_ = {};
  count_ = durable_ = job.tasks();
  closed_ = job.state() != wire::JobStatus::OPEN;
}

std::uint64_t TaskSender::count() const {
  const std::scoped_lock lock(mutex_);
  return count_;
}

void TaskSender::run(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  const auto has_work = [this] { return !refusal_ && !unsent_.is_empty(); };
  while (added_.wait(lock, stop, has_work) && !stop.stop_requested()) {
    Batch batch = std::exchange(unsent_, {});
    const std::uint64_t count = count_;
    sending_ = true;
    lock.unlock();
    progressed_.notify_all();
    std::optional<Error> refusal;
    try {
      send(std::move(batch), stop);
    } catch (const Error& error) {
      refusal = error;
    } catch (const std::exception& error) {
      refusal.emplace(ErrorCode::failed, error.what());
    }
    lock.lock();
    sending_ = false;
    refusal_ = refusal;
    if (!refusal) durable_ = count;
    progressed_.notify_all();
  }
}

void TaskSender::send(Batch batch, const std::stop_token& stop) {
  std::vector<transfer::Outgoing> files;
  for (const auto& [blob, bytes] : batch.uploads) files.push_back({blob, std::string_view(bytes)});
  if (!files.empty()) session_.put_files(files, stop);
  batch.request.set_job(number(job_));
  std::future<wire::Message> answer = session_.ask(wire::DATAPOOL, wrap(std::move(batch.request)));
  while (answer.wait_for(100ms) != std::future_status::ready) {
    if (stop.stop_requested()) return;
  }
  unwrap<wire::Done>(answer.get());
}

}  // namespace p2hp::datapool
