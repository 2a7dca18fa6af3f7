#include "worker/shell/slot.hpp"

#include <fmt/format.h>

#include <future>

#include "fdtp/schema/groups.hpp"
#include "worker/os/priority.hpp"
#include "worker/shell/command_run.hpp"

namespace p2hp::worker {
namespace {

/// This program, which tasks run as `p2hp`; empty if its file has gone.
fs::path p2hp_for_tasks() {
  // After an upgrade the new file is at the same path.
  constexpr std::string_view replaced = " (deleted)";
  std::error_code gone;
  std::string path = fs::read_symlink("/proc/self/exe", gone);
  if (path.ends_with(replaced)) path.resize(path.size() - replaced.size());
  return fs::is_regular_file(path, gone) ? path : "";
}

void tell_of_gang(const wire::Group& group, TaskIndex rank, std::vector<std::string>& environment) {
  environment.push_back(fmt::format("P2HP_MPI_RANK={}", rank));
  environment.push_back(fmt::format("P2HP_MPI_SIZE={}", group.size()));
  environment.push_back(fmt::format("P2HP_MPI_ATTEMPT={}", group.gang().attempt()));
  environment.push_back(fmt::format("P2HP_MPI_DOMAINS={}", fmt::join(group.gang().domains(), ",")));
}

}  // namespace

Slot::Slot(const Site& site, fs::path scratch, std::function<void(Progress&&)> report)
    : site_(site), scratch_(std::move(scratch)), report_(std::move(report)) {}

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

void Slot::run(std::shared_ptr<JobFolder> folder, Batch batch, Work own_work) {
  orders_.clear();
  if (batch.job->spec().has_group()) {
    const std::scoped_lock lock(mutex_);
    early_signals_.emplace();
  }
  has_batch_ = true;
  thread_.add([this, folder = std::move(folder), own_work = std::move(own_work),
               work = std::make_shared<Batch>(std::move(batch))](std::size_t) {
    Progress progress{.stay = work->stay, .unfinished = std::move(work->tasks)};
    try {
      own_work ? run_work(*folder, own_work, progress) : run_now(folder, *work, progress);
    } catch (const std::exception& error) {
      progress.fault = error.what();
      close_sandbox();
    }
    has_batch_ = false;
    report_(std::move(progress));
  });
}

void Slot::stop(const RangeSet& tasks, Parting parting) {
  orders_.add(tasks, parting);
  const std::scoped_lock lock(mutex_);
  if (sandbox_) sandbox_->wake();
}

void Slot::signal(int number) {
  const std::scoped_lock lock(mutex_);
  if (early_signals_) return early_signals_->push_back(number);
  if (sandbox_) sandbox_->signal(number);
}

void Slot::sweep_ended() {
  const std::scoped_lock lock(mutex_);
  if (!folder_ || !folder_->has_ended()) return;
  sandbox_->interrupt();
  thread_.add([this](std::size_t) {
    if (folder_ && folder_->has_ended()) close_sandbox();
  });
}

void Slot::vacate() {
  thread_.add([this](std::size_t) { close_sandbox(); });
}

void Slot::freeze(bool frozen) {
  const std::scoped_lock lock(mutex_);
  frozen_ = frozen;
  stand_still_or_go_on();
}

void Slot::hold(bool held) {
  const std::scoped_lock lock(mutex_);
  held_ = held;
  stand_still_or_go_on();
}

void Slot::stand_still_or_go_on() {
  if (sandbox_) frozen_ || held_ ? sandbox_->freeze() : sandbox_->thaw();
}

void Slot::allow(Space whole, Space share) {
  const std::scoped_lock lock(mutex_);
  whole_ = whole;
  if (sandbox_) sandbox_->allow(share);
}

void Slot::allow_whole() {
  const std::scoped_lock lock(mutex_);
  sandbox_->allow(whole_);
}

Space Slot::usage() {
  const std::scoped_lock lock(mutex_);
  return sandbox_ ? sandbox_->usage() : Space{};
}

wire::Peeked Slot::peek(const wire::Peek& request) {
  const std::scoped_lock keep_open(peeking_);
  std::unique_lock lock(mutex_);
  const Sandbox* const sandbox = sandbox_.get();
  wire::Peeked answer;
  if (input_) answer.set_input_taken(input_->feed(request));
  lock.unlock();
  if (sandbox == nullptr) return answer;
  const std::size_t most = request.most_bytes() == 0
                               ? limits::peek_bytes
                               : std::min<std::size_t>(request.most_bytes(), limits::peek_bytes);
  answer.set_output(sandbox->peek(TaskStream::output, request.output_offset(), most).bytes);
  answer.set_error(sandbox->peek(TaskStream::error, request.error_offset(), most).bytes);
  // A batch moves on to its next command without telling.
  const TaskIndex command = command_;
  return command == no_command || command == request.index() ? answer : wire::Peeked();
}

void Slot::run_now(const std::shared_ptr<JobFolder>& folder, const Batch& batch,
                   Progress& progress) {
  const wire::JobSpec& spec = batch.job->spec();
  const wire::Task& first = progress.unfinished.front();
  if (folder != folder_ || spec.has_group() || (program_ && !program_->can_run(first)))
    open_sandbox(folder, batch.job, first.index());
  if (!program_) allow_whole();
  command_ = no_command;
  if (!is_validation(first)) {
    if (spec.warm()) return run_subtasks(batch, progress);
    return run_commands(bench(), *batch.job, progress, [&](TaskIndex index) { command_ = index; });
  }
  std::optional<wire::Result> result = run_validator(bench(), *batch.job, first);
  if (!result) return;
  if (has_blobs(first)) folder->release(blobs_to_start(first));
  progress.results.push_back(std::move(*result));
  progress.unfinished.erase(progress.unfinished.begin());
}

void Slot::run_work(JobFolder& folder, const Work& work, Progress& progress) {
  close_sandbox();
  const TaskIndex index = progress.unfinished.front().index();
  const Instant began = Clock::now();
  int fatal = 0;
  const GoOn go_on = [&] {
    for (;; std::this_thread::sleep_for(50ms)) {
      const std::scoped_lock lock(mutex_);
      fatal = first_fatal(*early_signals_);
      if (fatal != 0 || stopping_ || folder.has_ended() || orders_.for_task(index))
        throw Error(ErrorCode::failed, "was ended by its worker");
      if (!frozen_ && !held_) return;
    }
  };
  wire::Result result;
  std::optional<wire::Failure> failure;
  // On a thread of its own, because a thread cannot get its priority back.
  std::thread([&] {
    if (site_.idle_priority) give_thread_idle_priority();
    failure = failure_in([&] { result = work(folder, go_on); });
  }).join();
  if (failure && orders_.for_task(index)) return;
  if (failure)
    result = fatal != 0 ? killed_by(index, fatal) : failure_of(index, failure->message());
  result.set_index(index);
  result.set_micros(microseconds_in(Clock::now() - began));
  progress.results.push_back(std::move(result));
  progress.unfinished.clear();
}

void Slot::run_subtasks(const Batch& batch, Progress& progress) {
  if (orders_.for_task(progress.unfinished.front().index())) return;
  if (!program_) program_.emplace(bench(), handed_, batch.job, progress.unfinished.front());
  if (!program_->run(progress, batch.clock)) program_.reset();
}

void Slot::open_sandbox(const std::shared_ptr<JobFolder>& folder, const Description& job,
                        TaskIndex first) {
  close_sandbox();
  const wire::JobSpec& spec = job->spec();
  Software software = folder->software();
  if (spec.has_group()) {
    software.environment.push_back("P2HP_RANK=" + std::to_string(first));
    software.environment.push_back("P2HP_GROUP_SIZE=" + std::to_string(spec.group().size()));
  }
  if (spec.group().has_gang()) tell_of_gang(spec.group(), first, software.environment);
  door_.emplace(site_.table, folder->door(), job);
  if (spec.warm()) make_readable_folder(handed_ = folder->draft());
  auto sandbox = std::make_unique<Sandbox>(SandboxOptions{.isolation = site_.isolation,
                                                          .scratch = scratch_,
                                                          .inputs = folder->shared_files(),
                                                          .subtask_files = handed_,
                                                          .table_door = door_->folder(),
                                                          .p2hp_program = p2hp_for_tasks(),
                                                          .software = std::move(software),
                                                          .inline_output = limits::inline_value,
                                                          .output_limit = limits::command_output,
                                                          .idle_priority = site_.idle_priority,
                                                          .network = spec.needs().network()});
  const std::scoped_lock lock(mutex_);
  if (stopping_ || folder->has_ended()) throw Error(ErrorCode::failed, "the job has ended here");
  if (spec.group().has_gang() && first == 0) input_.emplace(job->job());
  sandbox_ = std::move(sandbox);
  stand_still_or_go_on();
  if (const auto signals = std::exchange(early_signals_, {}); signals && spec.has_group()) {
    for (const std::uint32_t signal : *signals) sandbox_->signal(int(signal));
  }
  folder_ = folder;
}

void Slot::close_sandbox() {
  is_closing_ = true;
  program_.reset();
  const std::scoped_lock no_peeking(peeking_);
  std::unique_lock lock(mutex_);
  const std::shared_ptr<JobFolder> folder = std::move(folder_);
  std::unique_ptr<Sandbox> sandbox = std::move(sandbox_);
  input_.reset();
  lock.unlock();  // the sweep may be long, and the event loop takes this lock
  sandbox.reset();
  door_.reset();
  std::error_code goes_with_the_job;
  if (!handed_.empty()) fs::remove_all(std::exchange(handed_, {}), goes_with_the_job);
  is_closing_ = false;
}

}  // namespace p2hp::worker
