#include "apps/p2hp/submit/launch.hpp"

#include <fmt/format.h>

#include <set>

#include "apps/p2hp/commands/connect.hpp"
#include "apps/p2hp/follow/job_output.hpp"
#include "apps/p2hp/submit/detaching.hpp"
#include "apps/p2hp/submit/luggage.hpp"
#include "apps/p2hp/submit/task_list.hpp"
#include "apps/p2hp/submit/tentative_job.hpp"
#include "apps/p2hp/submit/trial.hpp"
#include "datapool/client/job_calls.hpp"
#include "datapool/client/software.hpp"
#include "datapool/client/task_sender.hpp"
#include "datapool/client/withdrawals.hpp"
#include "monitor/job_file/settings.hpp"
#include "monitor/job_file/spelling.hpp"

namespace p2hp::cli {
namespace {

/// A step whose files have been read, and which is within all limits.
struct PackedStep {
  const monitor::Step& written;
  TaskList tasks;
  wire::JobSpec spec = written.spec;
  datapool::Software software{};
  datapool::Shipment luggage{};
  bool sends_tasks = has_inputs(spec) && written.each_from.empty() && !written.subtask_count;
};

void pack(PackedStep& step, const fs::path& base, datapool::KnownBlobs& known) {
  std::vector<std::string> folders = step.written.software;
  const char* key = folders.empty() ? "command" : "software";
  // Shipped alone, an environment's program would run without its packages.
  if (const auto own = datapool::environment_of(step.spec.command(0), base))
    folders.push_back(*own);
  monitor::blaming(step.written.origins.at(key), [&] {
    step.software = datapool::pack_software(folders, base, known, step.spec);
  });
  if (const auto note =
          folders.empty() ? datapool::activation_note(step.spec.command(0)) : std::nullopt) {
    step.software.notes.push_back(*note);
  }
  step.luggage = pack_luggage(step.written, base, known, step.spec);
  wire::JobSpec whole = step.spec;
  *whole.mutable_files() = step.luggage.files();
  if (!whole.feeds().empty()) whole.set_previous(1);
  check_job_spec(whole);
}

std::vector<PackedStep> pack(const monitor::JobFile& job, const fs::path& base,
                             bool remarks_are_read = true) {
  std::vector<PackedStep> steps;
  // Lists come first, since hashing a database or an environment takes long.
  for (const monitor::Step& step : job.steps) steps.push_back({step, TaskList(step, base)});
  datapool::KnownBlobs known;
  std::set<std::string> said;
  const auto tell = [&](const std::vector<std::string>& remarks) {
    for (const std::string& remark : remarks) {
      if (remarks_are_read && said.insert(remark).second) fmt::print(stderr, "p2hp: {}\n", remark);
    }
  };
  for (PackedStep& step : steps) {
    tell(monitor::doubts_about(step.written));
    tell(step.tasks.doubts());
    pack(step, base, known);
    tell(step.software.notes);
    step.spec.set_detached(job.handling.detach);
  }
  return steps;
}

void upload(datapool::Session& session, std::span<PackedStep> steps) {
  for (PackedStep& step : steps) {
    if (step.sends_tasks) step.tasks.upload(session, step.luggage);
    if (!step.software.outgoing.empty()) session.put_files(step.software.outgoing);
    if (!step.luggage.outgoing().empty()) session.put_files(step.luggage.outgoing());
    step.spec.mutable_files()->MergeFrom(step.luggage.files());
  }
}

void add_tasks(datapool::Session& session, const PackedStep& step, std::uint64_t job) {
  if (step.sends_tasks) return step.tasks.send(session, JobId{job});
  if (!step.written.subtask_count) return;
  datapool::TaskSender sender(session, JobId{job}, 0, false);
  sender.add_empty(*step.written.subtask_count);
  sender.close();
}

/// Returns the last step's id once every step and task is durable.
JobId submit(datapool::Session& session, std::span<PackedStep> steps,
             const StepSubmitter& submit_step) {
  std::vector<std::uint64_t> ids;
  for (PackedStep& step : steps) {
    wire::JobSpec spec = std::move(step.spec);
    if (!ids.empty()) spec.set_previous(ids.back());
    for (wire::Feed& feed : *spec.mutable_feeds()) feed.set_job(ids[feed.job()]);
    if (step.written.due) {
      spec.mutable_deadline()->set_due(session.clock().reading_at(*step.written.due));
      spec.mutable_deadline()->set_hard(step.written.hard);
    }
    ids.push_back(submit_step(std::move(spec)).id());
  }
  for (std::size_t place = 0; place < steps.size(); ++place) {
    add_tasks(session, steps[place], ids[place]);
  }
  return JobId{ids.back()};
}

int try_out(monitor::JobFile job, const fs::path& base, bool json) {
  Trial trial{.due = job.steps[0].due, .later_steps = job.steps.size() - 1, .json = json};
  job.steps.resize(1);
  job.steps[0].due.reset();
  job.steps[0].spec.clear_stop_after();
  job.steps[0].spec.set_trial(true);
  job.handling.detach = false;
  std::vector<PackedStep> steps = pack(job, base);
  PackedStep& step = steps[0];
  step.tasks.choose_sample(job.handling.sample);
  trial.job.set_tasks(step.tasks.size());
  trial.job.set_warm(step.spec.warm());
  trial.job.set_listed(step.spec.listed());
  trial.job.mutable_array()->Swap(step.spec.mutable_array());
  trial.chosen = step.tasks.chosen();
  if (!trial.job.array().empty()) step.spec.set_listed(true);
  step.sends_tasks = has_inputs(step.spec);

  datapool::Session session = connect_patiently();
  upload(session, steps);
  TentativeJob sample(session);
  const JobId id{sample.submit(step.spec).id()};
  if (step.sends_tasks) step.tasks.send(session, id);
  return report_trial(session, id, step.spec, trial);
}

}  // namespace

JobId launch_unattended(datapool::Session& session, const monitor::JobFile& job,
                        const fs::path& base, std::uint64_t most_listed_tasks,
                        const StepSubmitter& submit_step) {
  std::vector<PackedStep> steps = pack(job, base, false);
  for (const PackedStep& step : steps) {
    if (!step.sends_tasks || step.tasks.size() <= most_listed_tasks) continue;
    throw monitor::invalid("a list or a sweep has at most {} tasks here; use `p2hp submit`",
                           most_listed_tasks);
  }
  upload(session, steps);
  return submit(session, steps, submit_step);
}

int launch(monitor::JobFile job, const fs::path& base, bool json) {
  const monitor::Handling handling = job.handling;
  if (handling.sample > 0) return try_out(std::move(job), base, json);
  const bool has_outputs = std::ranges::any_of(
      job.steps, [](const monitor::Step& step) { return !step.spec.outputs().empty(); });
  const Destination destination{handling.to.value_or("."), handling.force};
  if (!handling.detach && (has_outputs || handling.to)) check_destination(destination);
  std::vector<PackedStep> steps = pack(job, base);

  datapool::Session session = connect_patiently();
  if (!session.is_private()) datapool::tell_of_doubted_jobs(session);
  upload(session, steps);
  TentativeJob chain(session);
  const JobId id =
      submit(session, steps, [&](wire::JobSpec spec) { return chain.submit(std::move(spec)); });
  const wire::JobStatus status = datapool::job_calls::status(session, id);
  steps.clear();
  if (handling.detach) warn_if_stuck(session, id);
  chain.keep();
  if (!handling.detach) return follow_job(session, status, destination);
  announce_detached(session, id, destination, json);
  return 0;
}

}  // namespace p2hp::cli
