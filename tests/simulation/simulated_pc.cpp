#include "tests/simulation/simulated_pc.hpp"

#include "fdtp/slot/protocol.hpp"

namespace p2hp::simulation {

using worker::Progress;
using worker::Stay;

std::shared_ptr<Core> SimulatedPc::boot(Process& process, const worker::Options& options) {
  running_.clear();
  std::map<Stay, Files> kept;
  for (const worker::Spool::Job& job : spool_.jobs()) {
    // Outputs are not synced on a worker.
    if (world_.timeline().chance(0.8)) kept[Stay{job.stay()}] = files_[Stay{job.stay()}];
  }
  files_ = std::move(kept);
  const auto core =
      std::make_shared<worker::Worker>(*this, options, spool_, world_.timeline().number());
  process_ = &process;
  core_ = core.get();
  return core;
}

void SimulatedPc::transfer(Stay stay, const wire::JobDescription& job, bool put,
                           const std::vector<worker::TaskBlob>& blobs, Answer answer) {
  const auto tell = [=, this](const std::optional<Error>& failure) {
    std::invoke(answer, core_, process_->machine().now(), stay, failure, *process_);
    process_->advance_soon();
  };
  if (!put && job.spec().name() == too_small_for) {
    return process_->machine().after(1ms, [=] { tell(Error(ErrorCode::failed, "no space left")); });
  }
  wire::Syn syn;
  syn.set_put(put);
  syn.set_job(job.job());
  syn.set_ticket(job.ticket());
  for (const auto& [index, blob] : blobs) {
    if (put && !files_[stay].outputs.contains(index)) {
      return process_->machine().after(1ms,
                                       [=] { tell(Error(ErrorCode::not_found, "no such file")); });
    }
    if (!put) files_[stay].inputs.add(index);
    *syn.add_blobs() = to_wire(blob);
  }
  if (blobs.empty()) return process_->machine().after(1ms, [=] { tell(std::nullopt); });
  world_.transfer(*process_, std::move(syn), tell);
}

void SimulatedPc::fetch(Stay stay, worker::Description job, std::vector<worker::TaskBlob> inputs) {
  transfer(stay, *job, false, inputs, &worker::Worker::on_fetched);
}

void SimulatedPc::upload(Stay stay, worker::Description job,
                         std::vector<worker::TaskBlob> outputs) {
  transfer(stay, *job, true, outputs, &worker::Worker::on_uploaded);
}

void SimulatedPc::run(std::size_t slot, Stay stay, worker::Description job,
                      std::vector<wire::Task> tasks) {
  if (running_.contains(slot)) throw Violation("a batch was started in a busy slot");
  const auto batch = std::make_shared<Batch>(
      Batch{world_.story_of(job->spec().name()), {.stay = stay, .unstarted = std::move(tasks)}});
  running_[slot] = batch;
  if (world_.timeline().chance(chance_of_fault)) batch->progress.fault = "the sandbox broke";
  process_->machine().after({}, [=, this] { run_next(slot, batch); });
}

/// As `WarmProgram` does it.
void SimulatedPc::run_next(std::size_t slot, const std::shared_ptr<Batch>& batch) {
  if (!is_running(slot, batch)) return;
  Progress& progress = batch->progress;
  if (progress.unstarted.empty() || !progress.fault.empty() ||
      microseconds_in(batch->elapsed) >= slot::batch_time_limit_micros) {
    return report(slot, std::move(progress));
  }
  wire::Task task = std::move(progress.unstarted.front());
  progress.unstarted.erase(progress.unstarted.begin());
  const std::size_t run = batch->story.runs.size();
  batch->story.runs.push_back({task.index(), process_->member().name, world_.timeline().now()});
  const Duration time = batch->story.workload.time_of(task.index());
  if (time > 100ms || hangs) {
    Progress rest = std::exchange(progress, {.stay = progress.stay});
    rest.slot_is_free = false;
    report(slot, std::move(rest));
  }
  if (hangs) return;
  batch->elapsed += time;
  process_->machine().after(time, [=, this] {
    if (is_running(slot, batch) && batch->progress.fault.empty())
      batch->progress.results.push_back(result_of(*batch, task, run));
    run_next(slot, batch);
  });
}

wire::Result SimulatedPc::result_of(Batch& batch, const wire::Task& task, std::size_t run) {
  const JobStory& story = batch.story;
  const TaskIndex index = task.index();
  std::string input = story.workload.warm ? task.input() : story.input_of(index);
  if (task.has_large_input()) {
    Files& files = files_[batch.progress.stay];
    if (!files.inputs.contains(index)) throw Violation("a task ran without its input");
    files.inputs.remove(index);
    if (from_wire(task.large_input()) == Blob::of(story.input_of(index)))
      input = story.input_of(index);
  }
  wire::Result result;
  result.set_index(index);
  result.set_micros(microseconds_in(story.workload.time_of(index)));
  result.set_output(story.output_of(input, run));
  if (Workload::is_hit(story.workload.doomed_every, index)) result.set_failure("doomed");
  if (Workload::is_hit(story.workload.large_every, index)) {
    *result.mutable_large_output() = to_wire(Blob::of(result.output()));
    files_[batch.progress.stay].outputs.add(index);
  }
  return result;
}

void SimulatedPc::report(std::size_t slot, Progress progress) {
  if (progress.slot_is_free) running_.erase(slot);
  core_->on_progress(process_->machine().now(), slot, std::move(progress), *process_);
  process_->advance_soon();
}

void SimulatedPc::discard(Stay stay, RangeSet outputs) {
  files_[stay].outputs.remove(outputs);
}

void SimulatedPc::end(Stay stay) {
  files_.erase(stay);
  for (const auto& [slot, batch] : running_) {
    if (batch->progress.stay != stay) continue;
    batch->progress.fault = "interrupted";
    process_->machine().after(1ms, [this, at = slot, ended = batch] { run_next(at, ended); });
  }
}

void SimulatedPc::save(worker::Spool spool) {
  process_->machine().after(5ms, [this, spool = std::move(spool)] { spool_ = spool; });
}

}  // namespace p2hp::simulation
