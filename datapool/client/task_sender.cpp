#include "datapool/client/task_sender.hpp"

#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool {

TaskIndex TaskSender::add(wire::Task task) {
  std::unique_lock lock(mutex_);
  answered_.wait(lock, [this] { return unsent_bytes_ < limits::batch_bytes || refusal_; });
  if (refusal_) throw Error(*refusal_);
  if (closed_) throw Error(ErrorCode::invalid, "the job is closed and takes no more subtasks");
  task.set_index(count_);
  unsent_bytes_ += weight(task);
  *unsent_.add_tasks() = std::move(task);
  send_if_idle();
  return count_++;
}

void TaskSender::close() {
  std::unique_lock lock(mutex_);
  if (!std::exchange(closed_, true)) unsent_.set_close(true);
  send_if_idle();
  answered_.wait(lock, [this] { return !sending_; });
  if (refusal_) throw Error(*refusal_);
}

void TaskSender::drain(Duration limit) {
  std::unique_lock lock(mutex_);
  answered_.wait_for(lock, limit, [this] { return !sending_; });
}

void TaskSender::check() const {
  const std::scoped_lock lock(mutex_);
  if (refusal_) throw Error(*refusal_);
}

std::uint64_t TaskSender::count() const {
  const std::scoped_lock lock(mutex_);
  return count_;
}

void TaskSender::send_if_idle() {
  if (sending_ || refusal_ || (unsent_.tasks().empty() && !unsent_.close())) return;
  sending_ = true;
  unsent_bytes_ = 0;
  unsent_.set_job(number(job_));
  session_.ask(wire::DATAPOOL, wrap(std::exchange(unsent_, {})),
               [weak = weak_from_this()](wire::Message&& answer) {
                 if (const auto self = weak.lock()) self->on_answer(std::move(answer));
               });
}

void TaskSender::on_answer(wire::Message&& answer) {
  const std::scoped_lock lock(mutex_);
  sending_ = false;
  if (!answer.has_done()) refusal_ = unexpected(answer);
  send_if_idle();
  answered_.notify_all();
}

}  // namespace p2hp::datapool
