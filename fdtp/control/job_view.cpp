#include "fdtp/control/job_view.hpp"

#include <fmt/format.h>

#include <cassert>
#include <cmath>

#include "fdtp/control/text.hpp"
#include "fdtp/schema/hold.hpp"
#include "fdtp/values/digest.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::control {
namespace {

Job::State state_named(std::string_view word) {
  Job::State state{};
  [[maybe_unused]] const bool is_known = Job::State_Parse(in_upper_case(word), &state);
  assert(is_known);
  return state;
}

Job view_of_step(const wire::JobStatus& step, std::int64_t date,
                 const std::optional<wire::Explanation>& explanation) {
  Job job;
  job.set_id(step.id());
  job.set_name(step.name());
  job.set_owner(step.owner());
  job.set_state(state_named(state_of(step, explanation)));
  job.set_ended(has_ended(step));
  job.set_tasks(step.tasks());
  job.set_succeeded(step.succeeded());
  job.set_failed(step.failed());
  const bool too_late = has_ended(step) && step.ending() == wire::JobStatus::DEADLINE_PASSED;
  job.set_expired(step.expired() + (too_late ? step.tasks() - tasks_finished(step) : 0));
  job.set_checked(step.checked());
  job.set_checks_skipped(step.checks_skipped());
  job.set_redone(step.redone());
  job.set_redone_after_delivery(step.redone_after_delivery());
  *job.mutable_liars() = step.liars();
  job.set_in_doubt(step.in_doubt());
  job.set_open(step.state() == wire::JobStatus::OPEN);
  job.set_submitted(iso_date(step.submitted()));
  job.set_priority(step.priority());
  job.set_project(step.project());
  if (is_on_hold(step)) job.set_hold(hold_text(step));
  if (step.has_deadline()) {
    job.set_deadline(
        iso_date(date + std::llround(double(step.deadline().due() - step.clock()) / 1e3)));
    job.set_hard(step.deadline().hard());
  }
  return job;
}

void describe(StoredFile& file, const wire::JobStatus& job, const wire::Blob& blob) {
  file.set_size(blob.size());
  file.set_sha256(to_hex(blob.digest()));
  file.set_url(fmt::format("/v1/jobs/{}/files/{}-{}", job.id(), file.sha256(), blob.size()));
}

}  // namespace

Job view_of(const Chain& chain, std::int64_t date,
            const std::optional<wire::Explanation>& explanation) {
  if (chain.size() == 1) return view_of_step(chain[0], date, explanation);
  Job job = view_of_step(as_one_job(chain), date, explanation);
  for (const wire::JobStatus& step : chain) {
    Job& view = *job.add_steps() =
        view_of_step(step, date, &step == &current_step(chain) ? explanation : std::nullopt);
    if (!has_withdrawn_inputs(chain, step)) continue;
    view.set_inputs_withdrawn(true);
    job.set_inputs_withdrawn(true);
  }
  return job;
}

std::string cause_of(const wire::Result& result) {
  return in_lower_case(wire::Result::Cause_Name(result.cause()));
}

Result view_of(const wire::JobStatus& job, const wire::Result& result, bool in_base64) {
  Result view;
  view.set_task(task_number(job, result.index()));
  view.set_ok(result.failure().empty());
  if (result.has_large_output()) {
    describe(*view.mutable_output_file(), job, result.large_output());
  } else {
    if (is_text(result.output())) view.set_output(result.output());
    if (in_base64 || !view.has_output()) view.set_output_base64(result.output());
  }
  view.set_error_output(result.error_tail());
  if (result.has_large_error()) describe(*view.mutable_error_file(), job, result.large_error());
  for (const wire::File& output : result.files()) {
    StoredFile& file = *view.add_files();
    file.set_path(output.path());
    file.set_executable(output.kind() == wire::File::EXECUTABLE);
    describe(file, job, output.blob());
  }
  view.set_seconds(double(result.micros()) / 1e6);
  view.set_peak_memory_bytes(result.peak_memory_bytes());
  if (result.replaces()) view.set_replaces(true);
  if (view.ok()) return view;
  view.set_failure(result.failure());
  view.set_cause(cause_of(result));
  view.set_tries(result.tries());
  *view.mutable_workers() = result.workers();
  return view;
}

}  // namespace p2hp::control
