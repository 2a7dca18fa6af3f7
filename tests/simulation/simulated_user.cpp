#include "tests/simulation/simulated_user.hpp"

#include "fdtp/schema/job_spec.hpp"

namespace p2hp::simulation {
namespace {

constexpr Duration pause_after_refusal = 500ms;

}  // namespace

std::shared_ptr<Core> SimulatedUser::boot(Process& process) {
  const auto caller = std::make_shared<datapool::Caller>(std::nullopt, world_.timeline().number());
  process_ = &process;
  caller_ = caller.get();
  for (JobStory* story : stories_) process.machine().after({}, [this, story] { begin(*story); });
  return caller;
}

void SimulatedUser::submit(JobStory& story) {
  stories_.push_back(&story);
  process_->machine().after({}, [this, &story] { begin(story); });
}

void SimulatedUser::cancel(JobStory& story) {
  story.wants_cancel = true;
  if (story.id == JobId{}) return;
  wire::CancelJob request;
  request.set_job(number(story.id));
  process_->machine().after({}, [=, this] { ask(wire::DATAPOOL, wrap(request), [](auto&&) {}); });
}

void SimulatedUser::ask(wire::Role role, const wire::Message& request, const Step& then) {
  caller_->ask(role, request, [=, this](wire::Message&& answer) {
    if (!answer.has_failure()) return then(std::move(answer));
    const Error refusal = from_wire(answer.failure());
    if (refusal.code() != ErrorCode::failed && !refusal.retryable()) {
      throw Violation(std::string("the user was refused: ") + refusal.what());
    }
    if (answer.failure().message().ends_with("was cancelled")) return;
    process_->machine().after(pause_after_refusal, [=, this] { ask(role, request, then); });
  });
  process_->advance_soon();
}

void SimulatedUser::begin(JobStory& story) {
  wire::SubmitJob request;
  request.set_key(story.name);
  wire::JobSpec& spec = *request.mutable_spec();
  spec.set_name(story.name);
  spec.add_command("simulated");
  spec.set_warm(story.workload.warm);
  spec.set_retries(story.workload.retries);
  if (!spec.warm()) {
    spec.add_array()->set_step(1);
    spec.mutable_array(0)->set_count(story.workload.tasks);
  }
  ask(wire::MONITOR, wrap(request), [this, &story](wire::Message&& answer) {
    const JobId id{answer.job_status().id()};
    if (story.id != JobId{} && story.id != id)
      throw Violation("a repeated submission made a second job");
    story.id = id;
    if (story.workload.warm) add_tasks(story);
    if (story.wants_cancel) cancel(story);
    read_results(story);
  });
}

void SimulatedUser::add_tasks(JobStory& story) {
  const TaskIndex end =
      std::min(story.workload.tasks,
               story.tasks_acknowledged + 1 + world_.timeline().below(story.workload.tasks));
  wire::AddTasks request;
  request.set_job(number(story.id));
  request.set_close(end == story.workload.tasks);
  wire::Syn large_inputs;
  large_inputs.set_put(true);
  for (TaskIndex index = story.tasks_acknowledged; index < end; ++index) {
    wire::Task& task = *request.add_tasks();
    task.set_index(index);
    if (Workload::is_hit(story.workload.large_every, index)) {
      *large_inputs.add_blobs() = *task.mutable_large_input() =
          to_wire(Blob::of(story.input_of(index)));
    } else {
      task.set_input(story.input_of(index));
    }
  }
  const auto again_after = [this, &story](Duration pause) {
    process_->machine().after(pause, [this, &story] { add_tasks(story); });
  };
  const auto send = [=, this, &story](const std::optional<Error>& failure) {
    if (failure) return again_after(pause_after_refusal);
    ask(wire::DATAPOOL, wrap(request), [=, &story](wire::Message&&) {
      story.tasks_acknowledged = end;
      if (!request.close()) again_after(story.workload.submit_pause);
    });
  };
  if (large_inputs.blobs().empty()) return send(std::nullopt);
  world_.transfer(*process_, large_inputs, send);
}

void SimulatedUser::read_results(JobStory& story) {
  wire::ReadResults request;
  request.set_job(number(story.id));
  request.set_cursor(story.results.size());
  ask(wire::DATAPOOL, wrap(request), [this, &story](wire::Message&& answer) {
    const wire::ResultPage& page = answer.result_page();
    story.results.insert(story.results.end(), page.results().begin(), page.results().end());
    story.ended =
        has_ended(page.status()) && story.results.size() >= results_recorded(page.status());
    if (!story.ended) read_results(story);
  });
}

}  // namespace p2hp::simulation
