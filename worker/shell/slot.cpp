#include "worker/shell/slot.hpp"

#include <future>

#include "fdtp/schema/conversions.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/time.hpp"
#include "worker/shell/command_line.hpp"

namespace p2hp::worker {

Slot::Slot(Isolation isolation, fs::path scratch, std::function<void(Progress&&)> report)
    : isolation_(isolation), scratch_(std::move(scratch)), report_(std::move(report)) {}

Slot::~Slot() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    if (sandbox_) sandbox_->interrupt();
  }
  std::promise<void> closed;
  thread_.add([&](std::size_t) {
    close_sandbox();
    closed.set_value();
  });
  closed.get_future().wait();
}

void Slot::run(std::shared_ptr<JobFolder> folder, Description job, std::vector<wire::Task> tasks) {
  thread_.add([this, folder = std::move(folder), job = std::move(job),
               batch = std::make_shared<std::vector<wire::Task>>(std::move(tasks))](std::size_t) {
    Progress progress{.stay = folder->stay(), .unstarted = std::move(*batch)};
    try {
      run_now(folder, job->spec(), progress);
    } catch (const std::exception& error) {
      progress.fault = error.what();
      close_sandbox();
    }
    report_(std::move(progress));
  });
}

void Slot::sweep_ended() {
  const std::scoped_lock lock(mutex_);
  if (!folder_ || !folder_->has_ended()) return;
  sandbox_->interrupt();
  thread_.add([this](std::size_t) {
    if (folder_ && folder_->has_ended()) close_sandbox();
  });
}

void Slot::run_now(const std::shared_ptr<JobFolder>& folder, const wire::JobSpec& spec,
                   Progress& progress) {
  if (folder != folder_) open_sandbox(folder);
  if (spec.warm()) return run_subtasks(spec, progress);
  run_command(spec, progress);
}

void Slot::run_command(const wire::JobSpec& spec, Progress& progress) {
  const TaskIndex index = progress.unstarted.front().index();
  const Instant started = Clock::now();
  sandbox_->start(command_line(spec, index));
  TaskExit exit = sandbox_->wait();

  wire::Result result;
  result.set_index(index);
  result.set_micros(microseconds_in(Clock::now() - started));
  result.set_failure(exit.failure.substr(0, limits::error_text));
  result.set_error_tail(std::move(exit.error_tail));
  result.set_output(std::move(exit.output));
  if (!exit.output_file.empty()) {
    fs::rename(exit.output_file, folder_->output_of(index));
    *result.mutable_large_output() = to_wire(Blob::of_file(folder_->output_of(index)));
  }
  progress.results.push_back(std::move(result));
  progress.unstarted.erase(progress.unstarted.begin());
}

void Slot::run_subtasks(const wire::JobSpec& spec, Progress& progress) {
  if (program_ && program_->has_exited()) open_sandbox(std::shared_ptr(folder_));
  if (!program_) program_.emplace(*sandbox_, spec, *folder_);
  const WarmProgram::Fate fate = program_->run(progress, report_);
  if (fate == WarmProgram::Fate::exited) program_.reset();
  if (fate == WarmProgram::Fate::misbehaved) close_sandbox();
}

void Slot::open_sandbox(const std::shared_ptr<JobFolder>& folder) {
  close_sandbox();
  auto sandbox = std::make_unique<Sandbox>(SandboxOptions{.isolation = isolation_,
                                                          .scratch = scratch_,
                                                          .inputs = folder->shared_files(),
                                                          .inline_output = limits::inline_value,
                                                          .output_limit = limits::command_output});
  const std::scoped_lock lock(mutex_);
  if (stopping_ || folder->has_ended()) throw Error(ErrorCode::failed, "the job has ended here");
  sandbox_ = std::move(sandbox);
  folder_ = folder;
}

void Slot::close_sandbox() {
  program_.reset();
  std::unique_lock lock(mutex_);
  const std::shared_ptr<JobFolder> folder = std::move(folder_);
  const std::unique_ptr<Sandbox> sandbox = std::move(sandbox_);
  lock.unlock();  // the sweep may be long, and the event loop takes this lock
}

}  // namespace p2hp::worker
