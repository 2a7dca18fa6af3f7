#include "tests/simulation/simulated_pc.hpp"

#include <cmath>

#include "fdtp/schema/groups.hpp"
#include "fdtp/slot/protocol.hpp"

namespace p2hp::simulation {
namespace {

Duration scaled(Duration time, double factor) {
  return Duration(std::llround(double(time.count()) * factor));
}

/// A simulated checkpoint is as many bytes long as the milliseconds of work that it saves.
Duration work_saved_by(const wire::Task& task) {
  if (task.checkpoint().files().empty()) return {};
  return std::chrono::milliseconds(task.checkpoint().files(0).blob().size());
}

}  // namespace

using worker::Progress;
using worker::Stay;

std::shared_ptr<Core> SimulatedPc::boot(Process& process, const worker::Options& options) {
  running_.clear();
  sought_.clear();
  recovered_.clear();
  std::map<Stay, std::multiset<Blob>> kept;
  for (const worker::Spool::Job& job : spool_.jobs()) {
    const Stay stay{job.stay()};
    recovered_.insert(stay);
    if (!world_.timeline().chance(0.8)) continue;  // outputs are not synced on a worker
    for (const wire::Result& result : job.results()) {
      for (const Blob& blob : blobs_in(result)) {
        if (held_[stay].contains(blob)) kept[stay].insert(blob);
      }
    }
  }
  held_ = std::move(kept);
  const auto core =
      std::make_shared<worker::Worker>(*this, options, spool_, world_.timeline().number());
  process_ = &process;
  core_ = core.get();
  alive_ = core;
  slots_ = options.slots;
  frozen_since_ = never;
  after_thaw_.clear();
  core->allow(process.machine().now(), allowance_, process);
  return core;
}

void SimulatedPc::allow(worker::Allowance allowance) {
  allowance_ = std::move(allowance);
  if (alive_.expired() || !process_->machine().is_alive()) return;
  process_->machine().after({}, [this] {
    core_->allow(process_->machine().now(), allowance_, *process_);
    process_->advance_soon();
  });
}

void SimulatedPc::rest(worker::Rest why) {
  worker::Allowance changed = allowance_;
  changed.rest = why;
  allow(std::move(changed));
}

void SimulatedPc::freeze(bool frozen) {
  const Instant now = world_.timeline().now();
  const Instant since = std::exchange(frozen_since_, frozen ? now : never);
  if (frozen) return;
  frozen_ += now - since;
  for (const auto& action : std::exchange(after_thaw_, {})) action();
}

wire::WorkerHeartbeat SimulatedPc::describe() {
  wire::WorkerHeartbeat heartbeat;
  wire::Hardware& hardware = *heartbeat.mutable_hardware();
  hardware.set_cores(slots_);
  hardware.set_memory_bytes(memory_bytes);
  hardware.set_offered_memory_bytes(memory_bytes);
  hardware.set_free_memory_bytes(memory_bytes);
  hardware.set_free_disk_bytes(free_disk_bytes);
  wire::Software& software = *heartbeat.mutable_software();
  for (const std::string& name : sought_) {
    programs.contains(name) ? software.add_programs(name) : software.add_missing_programs(name);
  }
  software.mutable_tags()->Add(tags.begin(), tags.end());
  software.mutable_shared_folders()->Add(shared_folders.begin(), shared_folders.end());
  software.set_network(allowance_.network);
  software.mutable_users()->Add(allowance_.users.begin(), allowance_.users.end());
  return heartbeat;
}

void SimulatedPc::look_for(std::vector<std::string> names) {
  process_->machine().after(1ms, [=, this] {
    sought_ = names;
    core_->describe_again(process_->machine().now());
    process_->advance_soon();
  });
}

void SimulatedPc::transfer(const wire::JobDescription& job, bool put,
                           const std::vector<Blob>& blobs, const Surroundings::Outcome& outcome) {
  const auto tell = [=, this](const std::optional<Error>& failure) {
    outcome(failure);
    process_->advance_soon();
  };
  if (!put && job.spec().name() == too_small_for) {
    return process_->machine().after(1ms, [=] { tell(Error(ErrorCode::failed, "no space left")); });
  }
  if (blobs.empty()) return process_->machine().after(1ms, [=] { tell(std::nullopt); });
  wire::Syn syn;
  syn.set_put(put);
  syn.set_job(job.job());
  syn.set_ticket(job.ticket());
  for (const Blob& blob : blobs) *syn.add_blobs() = to_wire(blob);
  world_.transfer(*process_, std::move(syn), tell);
}

void SimulatedPc::fetch(Stay stay, worker::Description job, std::vector<Blob> blobs) {
  if (frozen_since_ != never) throw Violation("a resting worker fetched");
  if (!refuses.empty() && job->spec().name() == refuses) {
    return process_->machine().after(1ms, [=, this] {
      core_->on_refused(process_->machine().now(), stay, "its signature is wrong", *process_);
      process_->advance_soon();
    });
  }
  std::vector<Blob> wanted = blobs;
  const bool is_first = held_.try_emplace(stay).second;
  if (is_first && world_.story_of(job->spec().name()).workload.fetched_bytes > 0) {
    for (const wire::File& file : job->spec().files()) wanted.push_back(from_wire(file.blob()));
  }
  transfer(*job, false, wanted, [=, this](const std::optional<Error>& failure) {
    if (!failure && held_.contains(stay)) held_[stay].insert(blobs.begin(), blobs.end());
    core_->on_fetched(process_->machine().now(), stay, failure, *process_);
  });
}

void SimulatedPc::upload(Stay stay, worker::Description job, worker::Cargo cargo,
                         std::vector<Blob> blobs) {
  const auto tell = [=, this](const std::optional<Error>& failure) {
    core_->on_uploaded(process_->machine().now(), stay, cargo, failure, *process_);
  };
  if (std::ranges::all_of(blobs, [&](const Blob& blob) { return held_[stay].contains(blob); })) {
    return transfer(*job, true, blobs, tell);
  }
  if (!recovered_.contains(stay)) throw Violation("a blob was let go before its upload");
  process_->machine().after(1ms, [=, this] {
    tell(Error(ErrorCode::not_found, "no such file"));
    process_->advance_soon();
  });
}

void SimulatedPc::release(Stay stay, std::vector<Blob> blobs) {
  for (const Blob& blob : blobs) {
    if (held_[stay].extract(blob).empty() && !recovered_.contains(stay)) {
      throw Violation("a blob that is not held was let go");
    }
  }
}

void SimulatedPc::run(std::size_t slot, worker::Batch batch) {
  if (running_.contains(slot)) throw Violation("a batch was started in a busy slot");
  if (frozen_since_ != never) throw Violation("a resting worker started a task");
  const std::size_t width = std::min(worker::slots_of(batch.tasks[0]), core_->usual_slots());
  std::size_t in_use = width;
  for (const auto& [other, turn] : running_) in_use += other == slots_ ? 0 : turn->width;
  if (in_use > slots_ && (slot != slots_ || !batch.job->spec().group().hurried()))
    throw Violation("tasks take more slots than their PC has");
  const auto turn =
      std::make_shared<Turn>(Turn{slot,
                                  batch.job,
                                  world_.story_of(batch.job->spec().name()),
                                  {.stay = batch.stay, .unfinished = std::move(batch.tasks)},
                                  width});
  running_[slot] = turn;
  if (world_.timeline().chance(chance_of_fault)) turn->progress.fault = "the sandbox broke";
  process_->machine().after({}, [=, this] { run_next(turn); });
}

void SimulatedPc::during_task(const Shared& turn, Duration time, std::function<void()> action) {
  process_->machine().after(time, [=, this, run = turn->run, due = task_clock() + time] {
    const bool goes_on = turn->task && turn->run == run && turn->progress.fault.empty();
    if (!is_running(turn) || !goes_on) return;
    if (task_clock() >= due) return action();
    const auto wait_on = [=, this] {
      if (turn->run == run) during_task(turn, due - task_clock(), action);
    };
    frozen_since_ == never ? wait_on() : after_thaw_.push_back(wait_on);
  });
}

/// As `WarmProgram` does it.
void SimulatedPc::run_next(const Shared& turn) {
  if (!is_running(turn)) return;
  Progress& progress = turn->progress;
  if (progress.unfinished.empty() || !progress.fault.empty() ||
      turn->stopped.contains(progress.unfinished.front().index()) ||
      microseconds_in(turn->elapsed) >= slot::batch_time_limit_micros) {
    return report(turn->slot, std::move(progress));
  }
  if (worker::is_validation(progress.unfinished.front())) return validate(turn);
  const wire::Task& task = turn->task.emplace(std::move(progress.unfinished.front()));
  progress.unfinished.erase(progress.unfinished.begin());
  for (const Blob& blob : worker::blobs_to_start(task)) {
    if (!held_[progress.stay].contains(blob)) throw Violation("a task ran without its input");
  }
  turn->run = turn->story.runs.size();
  turn->began = task_clock();
  turn->story.runs.push_back({.index = task.index(),
                              .worker = process_->member().name,
                              .started = world_.timeline().now(),
                              .resumed_at = work_saved_by(task),
                              .slots = turn->width});
  wire::Result result;
  const Duration time = foresee(*turn, result);
  if (time > 100ms || hangs) {
    Progress rest = std::exchange(progress, {.stay = progress.stay});
    rest.running = task.index();
    report(turn->slot, std::move(rest));
  }
  if (hangs) return;
  turn->elapsed += time;
  keep_checkpointing(turn);
  during_task(turn, time, [=, this] {
    finish_task(*turn, result);
    run_next(turn);
  });
}

void SimulatedPc::validate(const Shared& turn) {
  Progress& progress = turn->progress;
  if (progress.unfinished.size() != 1) throw Violation("a validation was put in a batch");
  const wire::Task task = std::exchange(progress.unfinished, {}).front();
  const auto meaning = [&](int candidate) {
    const std::string& output = task.candidates(candidate).output();
    return output.substr(0, output.rfind('='));
  };
  wire::Result& verdict = progress.results.emplace_back();
  verdict.set_index(task.index());
  verdict.set_exit_status(validator_fails ? 2 : meaning(0) == meaning(1) ? 0 : 1);
  if (validator_fails) verdict.set_failure("exit status 2");
  ++validations;
  release(progress.stay, worker::blobs_to_start(task));
  process_->machine().after(1ms, [=, this] { break_off(turn); });
}

/// How long the task will run, and how it will fail if it does.
Duration SimulatedPc::foresee(const Turn& turn, wire::Result& result) const {
  const wire::Task& task = *turn.task;
  const Workload& workload = turn.story.workload;
  const wire::Needs& needs = turn.job->spec().needs();
  const auto fail = [&](const char* why, wire::Result::Cause cause, Duration after) {
    worker::make_failure(result, why, cause);
    return after;
  };
  if (fails_everything) return fail("this PC is broken", wire::Result::FAULT, 1ms);
  for (const std::string& name : needs.programs()) {
    if (!programs.contains(name)) return fail("no such program", wire::Result::NO_PROGRAM, 1ms);
  }
  const Duration time =
      scaled(std::max(workload.time_of(task.index()) - work_saved_by(task), Duration()), slowness);
  const std::uint64_t granted = worker::memory_of(*turn.job, task);
  if (workload.memory_use > std::min(granted == 0 ? UINT64_MAX : granted, memory_bytes)) {
    return fail("out of memory", wire::Result::OUT_OF_MEMORY, time / 2);
  }
  const Duration limit = std::chrono::milliseconds(needs.time_millis());
  if (limit > 0s && time > limit) return fail("out of time", wire::Result::OUT_OF_TIME, limit);
  if (Workload::is_hit(workload.doomed_every, task.index())) result.set_failure("doomed");
  return time;
}

void SimulatedPc::keep_checkpointing(const Shared& turn) {
  const Duration interval = turn->story.workload.checkpoint_every;
  if (interval == Duration()) return;
  during_task(turn, scaled(interval, slowness), [=, this] {
    add_checkpoint(*turn);
    report(turn->slot, {.stay = turn->progress.stay,
                        .checkpoints = std::exchange(turn->progress.checkpoints, {}),
                        .running = turn->task->index()});
    keep_checkpointing(turn);
  });
}

void SimulatedPc::add_checkpoint(Turn& turn) {
  const Run& run = turn.story.runs[turn.run];
  const Duration work = run.resumed_at + scaled(task_clock() - turn.began, 1 / slowness);
  const std::uint64_t millis = work / 1ms;
  const Blob blob{Digest::of(turn.story.input_of(run.index) + "@" + std::to_string(millis)),
                  millis};
  held_[turn.progress.stay].insert(blob);
  wire::Checkpoint& checkpoint = turn.progress.checkpoints.emplace_back();
  checkpoint.set_index(run.index);
  wire::File& file = *checkpoint.add_files();
  if (!turn.story.workload.warm) file.set_path("state");
  *file.mutable_blob() = to_wire(blob);
}

void SimulatedPc::finish_task(Turn& turn, wire::Result result) {
  const wire::Task task = *std::exchange(turn.task, {});
  JobStory& story = turn.story;
  const TaskIndex index = task.index();
  const bool input_is_known =
      !story.workload.warm ||
      (task.has_large_input() && from_wire(task.large_input()) == Blob::of(story.input_of(index)));
  Run& run = story.runs[turn.run];
  run.ended = world_.timeline().now();
  result.set_index(index);
  result.set_micros(microseconds_in(task_clock() - turn.began));
  result.set_peak_memory_bytes(story.workload.memory_use);
  result.set_output(
      story.output_of(input_is_known ? story.input_of(index) : task.input(), turn.run));
  if (index < story.workload.output_sizes.size()) {
    result.mutable_output()->resize(
        std::max(result.output().size(), story.workload.output_sizes[index]));
  }
  if (chance_of_lie > 0 && world_.timeline().chance(chance_of_lie)) {
    result.set_output("lie " + std::to_string(world_.timeline().number()));
  }
  if (Workload::is_hit(story.workload.large_every, index)) {
    *result.mutable_large_output() = to_wire(Blob::of(result.output()));
    held_[turn.progress.stay].insert(Blob::of(result.output()));
  }
  release(turn.progress.stay, worker::blobs_to_start(task));
  turn.progress.results.push_back(std::move(result));
}

void SimulatedPc::stop(std::size_t slot, RangeSet tasks, worker::Parting parting) {
  const Shared turn = running_.at(slot);
  turn->stopped.add(tasks);
  if (hangs || !turn->task || !tasks.contains(turn->task->index())) return;
  process_->machine().after(1ms, [=, this, run = turn->run] {
    if (!is_running(turn) || !turn->task || turn->run != run || !turn->progress.fault.empty())
      return;
    const bool saves = turn->story.workload.checkpoint_every > Duration();
    if (saves && parting == worker::Parting::with_checkpoint) add_checkpoint(*turn);
    break_off(turn);
  });
}

/// Every signal ends a simulated task.
void SimulatedPc::signal(std::size_t slot, int signal) {
  process_->machine().after(1ms, [=, this, turn = running_.at(slot)] {
    if (!is_running(turn) || !turn->task) return;
    finish_task(*turn, killed_by(turn->task->index(), signal));
    run_next(turn);
  });
}

void SimulatedPc::break_off(const Shared& turn) {
  if (!is_running(turn)) return;
  if (turn->task) {
    turn->story.runs[turn->run].ended = world_.timeline().now();
    turn->progress.unfinished.push_back(*std::exchange(turn->task, {}));
  }
  report(turn->slot, std::move(turn->progress));
}

/// A simulated task has printed its input.
void SimulatedPc::peek(std::size_t slot, wire::Peek request, std::uint64_t call) {
  const std::string printed = running_.at(slot)->story.input_of(request.index());
  process_->machine().after(1ms, [=, this] {
    wire::Peeked answer;
    answer.set_output(printed.substr(std::min(printed.size(), request.output_offset())));
    core_->on_peeked(slot, call, std::move(answer), *process_);
  });
}

void SimulatedPc::report(std::size_t slot, Progress progress) {
  if (!progress.running) running_.erase(slot);
  core_->on_progress(process_->machine().now(), slot, std::move(progress), *process_);
  process_->advance_soon();
}

void SimulatedPc::end(Stay stay) {
  held_.erase(stay);
  for (const auto& [slot, turn] : running_) {
    if (turn->progress.stay != stay) continue;
    turn->progress.fault = "interrupted";
    process_->machine().after(1ms, [this, ended = turn] { break_off(ended); });
  }
}

void SimulatedPc::save(worker::Spool spool) {
  process_->machine().after(5ms, [this, spool = std::move(spool)] { spool_ = spool; });
}

}  // namespace p2hp::simulation
