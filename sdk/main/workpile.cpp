#include "sdk/main/workpile.hpp"

#include <fmt/format.h>

#include "datapool/client/job_calls.hpp"
#include "fdtp/schema/task.hpp"
#include "sdk/main/options.hpp"

namespace p2hp::sdk {
namespace {

namespace job_calls = datapool::job_calls;

/// Without a limit of its own, a workpile holds so many subtasks that the tiniest never run dry,
/// or fewer if their inputs would crowd the Datapool.
constexpr std::uint64_t longest_workpile = 250'000;
constexpr std::uint64_t shortest_workpile = 1000;
constexpr std::uint64_t workpile_bytes = 4 * limits::gibibyte;

constexpr std::chrono::seconds clock_lifetime = 5s;

Instant hard_deadline_of(const wire::JobStatus& job) {
  if (!job.deadline().hard()) return never;
  return PoolClock(Clock::now(), job.clock()).instant_of(job.deadline().due());
}

}  // namespace

Workpile::Workpile(datapool::Session& session, const wire::JobStatus& job, std::uint64_t limit)
    : session_(session),
      job_{job.id()},
      limit_(limit),
      sender_(session, job_, job.tasks(),
              job.state() == wire::JobStatus::CLOSED || job.state() == wire::JobStatus::FINISHED),
      lookout_(session, job_),
      hard_deadline_(hard_deadline_of(job)),
      has_only_applied_(job.tasks() == 0) {
  note(job, false);
}

Workpile::~Workpile() {
  if (!ended_) sender_.drain(silence_limit);
}

bool Workpile::unless_ended(const auto& action) {
  if (ended_) return false;
  try {
    action();
  } catch (const Error& error) {
    // The Datapool refuses the subtasks of a job that has ended, whatever has ended it.
    if (!ended_ && !error.retryable()) note(job_calls::status(session_, job_), false);
    if (!ended_) throw;
  }
  return !ended_;
}

std::optional<TaskIndex> Workpile::submit(std::string_view input, const SubtaskOptions& options) {
  if (input.size() > limits::subtask_value) {
    throw Error(ErrorCode::invalid,
                fmt::format("a subtask's input has at most {} bytes", limits::subtask_value));
  }
  wire::Task task;
  if (options.deadline) *task.mutable_deadline() = deadline_of(*options.deadline, pool_time());
  std::vector<transfer::Outgoing> contents;
  if (!options.files.empty()) {
    datapool::Shipment files;
    add_files(options.files, files);
    check_task_files(files.files());
    *task.mutable_files() = files.files();
    contents = files.outgoing();
  }

  TaskIndex index = 0;
  if (!unless_ended([&] { wait_for_room(); }) || is_too_late() ||
      !unless_ended([&] { index = sender_.add(input, std::move(task), contents); })) {
    return std::nullopt;
  }
  if (submitted_++ == 0) has_only_applied_ = false;
  submitted_bytes_ += input.size();
  for (const transfer::Outgoing& file : contents) submitted_bytes_ += file.blob.size;
  return index;
}

std::optional<TaskIndex> Workpile::apply(std::uint64_t count) {
  TaskIndex first = 0;
  if (is_too_late() || !unless_ended([&] { first = sender_.add_empty(count); }))
    return std::nullopt;
  return first;
}

/// The Datapool leaves the job open a little longer, for results that are on their way. Subtasks
/// that were added meanwhile would only expire, as fast as they came.
bool Workpile::is_too_late() const {
  return hard_deadline_ != never && Clock::now() >= hard_deadline_;
}

std::uint64_t Workpile::limit() const {
  if (limit_ != 0) return limit_;
  const std::uint64_t mean_bytes = submitted_bytes_ / (submitted_ + 1) + 1;
  return std::clamp(workpile_bytes / mean_bytes, shortest_workpile, longest_workpile);
}

void Workpile::wait_for_room() {
  const std::uint64_t count = sender_.count();
  const std::uint64_t most = limit();
  if (count < most || finished_ > count - most) return;
  wire::GetJob request;
  request.set_job(number(job_));
  request.set_wait_for_finished(count - most + 1);
  std::future<wire::Message> answer = session_.ask(wire::DATAPOOL, wrap(request));
  while (!session_.await_work(answer, 250ms)) {
    sender_.check();                      // subtasks that were lost never finish
    if (finished_ == 0) lookout_.look();  // no PC may fit, and no reader be there to say so
  }
  note(unwrap<wire::JobStatus>(answer.get()), true);
}

void Workpile::flush() {
  unless_ended([this] { sender_.flush(); });
}

void Workpile::close() {
  unless_ended([this] { sender_.close(); });
}

void Workpile::check() {
  unless_ended([this] { sender_.check(); });
}

void Workpile::note(const wire::JobStatus& job, bool must_go_on) {
  finished_ = std::max(finished_.load(), tasks_finished(job));
  if (job.state() != wire::JobStatus::CANCELLED) return;
  if (job.ending() != wire::JobStatus::BY_USER) ended_ = true;
  if (must_go_on && !ended_) {
    throw Error(ErrorCode::failed, fmt::format("job {} was cancelled", job.id()));
  }
}

void Workpile::reopen(const std::function<void()>& retry) {
  sender_.drain(silence_limit);  // a refusal that is on its way belongs to the old round
  retry();
  const wire::JobStatus job = job_calls::status(session_, job_);
  sender_.recover(job);
  hard_deadline_ = hard_deadline_of(job);
  finished_ = 0;
  ended_ = false;
  note(job, false);
}

/// This PC's steady clock stands still while it sleeps, so the date tells when to ask again.
std::int64_t Workpile::pool_time() {
  const Date today = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  if (std::chrono::abs(today - clock_read_) > clock_lifetime) {
    clock_ = session_.clock();
    clock_read_ = today;
  }
  return clock_.reading_at(Clock::now());
}

}  // namespace p2hp::sdk
