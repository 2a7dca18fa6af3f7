#include "worker/shell/command_run.hpp"

#include <fmt/format.h>

#include "fdtp/schema/conversions.hpp"
#include "fdtp/values/quantities.hpp"

namespace p2hp::worker {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds usual_checkpoint_interval = 30s;
constexpr milliseconds shortest_checkpoint_interval = 100ms;

/// For a checkpoint file that is being written: when to look again, and how long a task that is to
/// stop may go on.
constexpr milliseconds busy_pause = 50ms;
constexpr Duration longest_parting = 1s;

struct Launch {
  std::vector<std::string> argv;
  std::vector<std::string> environment;
  TaskTerms terms;
};

Error too_long() {
  return {ErrorCode::invalid,
          fmt::format("with this task's input filled in, its command or environment is longer than "
                      "{}; pass the input in a file",
                      size_text(limits::command_bytes))};
}

/// A short command with many placeholders could fill the memory before it is measured.
void check_growth(const wire::JobSpec& spec, const wire::Task& task) {
  std::size_t longest = task.input().size();
  for (const std::string& value : task.parameters()) longest = std::max(longest, value.size());
  std::size_t braces = 0;
  for (const Texts* texts :
       {&spec.command(), &spec.environment(), &spec.outputs(), &spec.checkpoints()}) {
    for (const std::string& text : *texts) braces += std::ranges::count(text, '{');
  }
  if (braces * longest > 256 * limits::command_bytes) throw too_long();
}

std::vector<std::string> checked_words(std::vector<std::string> words) {
  std::size_t bytes = 0;
  for (const std::string& word : words) {
    if (word.find('\0') != std::string::npos) {
      throw Error(ErrorCode::invalid, "its input holds a NUL character, which no argument can");
    }
    bytes += word.size();
  }
  if (bytes > limits::command_bytes + limits::kibibyte) throw too_long();
  return words;
}

std::vector<TaskFile> task_files(const Files& files, const JobFolder& folder) {
  std::vector<TaskFile> listed;
  for (const wire::File& file : files) {
    listed.push_back({.path = file.path(),
                      .content = has_content(file) ? folder.path_of(from_wire(file.blob())) : "",
                      .executable = file.kind() == wire::File::EXECUTABLE});
  }
  return listed;
}

/// What is wrong with the task itself is `ErrorCode::invalid`.
Launch prepare(const wire::JobDescription& job, wire::Task task, JobFolder& folder) {
  const wire::JobSpec& spec = job.spec();
  if (task.has_large_input()) {
    if (task.large_input().size() > limits::command_bytes) throw too_long();
    task.set_input(read_file(folder.path_of(from_wire(task.large_input()))));
  }
  check_growth(spec, task);
  const Placeholders values(spec, task);
  Launch launch{.argv = checked_words(values.in_words(spec.command())),
                .environment = checked_words(environment_of(spec, values)),
                .terms = {.inputs = task_files(task.files(), folder),
                          .outputs = checked_words(values.in_patterns(spec.outputs())),
                          .checkpoints = checked_words(values.in_patterns(spec.checkpoints())),
                          .limits = space_of(job, task)}};
  if (!is_single_file(task.checkpoint().files())) {
    launch.terms.restored = task_files(task.checkpoint().files(), folder);
  }
  if (!spec.outputs().empty() || !spec.checkpoints().empty())
    launch.terms.outputs_to = folder.draft();
  launch.terms.limits.time = milliseconds(spec.needs().time_millis());
  return launch;
}

void keep_files(const std::vector<TaskFile>& files, JobFolder& folder, Files& entries) {
  for (const TaskFile& file : files) {
    *entries.Add() = file_entry(file.path, folder.keep(file.content), file.executable);
  }
}

void keep_outputs(TaskExit& exit, JobFolder& folder, wire::Result& result) {
  result.set_output(std::move(exit.output));
  if (!exit.output_file.empty()) {
    *result.mutable_large_output() = to_wire(folder.keep(exit.output_file));
  }
  keep_files(exit.files, folder, *result.mutable_files());
  folder.add_to_cache(result.files());
}

void report_checkpoint(const Bench& bench, TaskIndex index, const std::vector<TaskFile>& files) {
  if (files.empty()) return;
  Progress news{.stay = bench.folder.stay(), .running = index};
  wire::Checkpoint& checkpoint = news.checkpoints.emplace_back();
  checkpoint.set_index(index);
  keep_files(files, bench.folder, *checkpoint.mutable_files());
  bench.report(std::move(news));
}

/// Returns false if a file is being written.
bool save_checkpoint(const Bench& bench, TaskIndex index) {
  const fs::path copies = bench.folder.draft();
  const Snapshot snapshot = bench.sandbox.take_snapshot(copies);
  report_checkpoint(bench, index, snapshot.files);
  fs::remove_all(copies);
  return snapshot.state != Snapshot::State::busy;
}

TaskExit part(const Bench& bench, TaskIndex index, bool has_checkpoints) {
  const Instant limit = Clock::now() + longest_parting;
  while (has_checkpoints && bench.orders.for_task(index) == Parting::with_checkpoint &&
         !save_checkpoint(bench, index) && Clock::now() < limit) {
    if (std::optional<TaskExit> exit = bench.sandbox.wait_for(busy_pause)) return std::move(*exit);
  }
  bench.sandbox.end_task();
  return bench.sandbox.wait();
}

TaskExit attend(const Bench& bench, const wire::JobSpec& spec, TaskIndex index) {
  const bool has_checkpoints = !spec.checkpoints().empty();
  const milliseconds interval =
      spec.checkpoint_millis() == 0
          ? usual_checkpoint_interval
          : std::max(milliseconds(spec.checkpoint_millis()), shortest_checkpoint_interval);
  Instant next_look = Clock::now() + interval;
  while (!bench.orders.for_task(index)) {
    const milliseconds time = std::chrono::ceil<milliseconds>(next_look - Clock::now());
    std::optional<TaskExit> exit = bench.sandbox.wait_for(std::clamp<milliseconds>(time, 0ms, 1h));
    if (exit) return std::move(*exit);
    const Instant began = Clock::now();
    if (began < next_look) continue;
    const bool settled = !has_checkpoints || save_checkpoint(bench, index);
    // The task stands still while its files are copied, so looks take a tenth of its time at most.
    const Duration pause = settled ? interval : std::max(busy_pause, interval / 30);
    next_look = Clock::now() + std::max(pause, 9 * (Clock::now() - began));
  }
  return part(bench, index, has_checkpoints);
}

}  // namespace

std::optional<wire::Result> run_command(const Bench& bench, const wire::JobDescription& job,
                                        const wire::Task& task) {
  if (bench.orders.for_task(task.index())) return std::nullopt;
  JobFolder& folder = bench.folder;
  Launch launch;
  try {
    launch = prepare(job, task, folder);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid) throw;
    return failure_of(task.index(), error.what(), wire::Result::PERMANENT);
  }
  const Instant started = Clock::now();
  bench.sandbox.start(launch.argv, launch.environment, {}, launch.terms);
  TaskExit exit = attend(bench, job.spec(), task.index());
  if (bench.orders.for_task(task.index()) != Parting::at_once) {
    report_checkpoint(bench, task.index(), exit.checkpoint);
  }
  std::optional<wire::Result> result;
  if (exit.failure.empty() || exit.cause != TaskExit::Cause::ended) {
    result = result_of(task.index(), Clock::now() - started, exit, folder);
    keep_outputs(exit, folder, *result);
  }
  drop_printed(exit);
  if (!launch.terms.outputs_to.empty()) fs::remove_all(launch.terms.outputs_to);
  return result;
}

}  // namespace p2hp::worker
