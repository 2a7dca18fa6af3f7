#include <fmt/format.h>

#include "apps/p2hp/api/explanations.hpp"
#include "apps/p2hp/commands/connect.hpp"
#include "apps/p2hp/follow/commands.hpp"
#include "apps/p2hp/follow/doubts.hpp"
#include "apps/p2hp/follow/job_output.hpp"
#include "apps/p2hp/follow/job_report.hpp"
#include "apps/p2hp/follow/wording.hpp"
#include "apps/p2hp/usage.hpp"
#include "datapool/client/control_calls.hpp"
#include "datapool/client/job_calls.hpp"
#include "fdtp/control/selection.hpp"

namespace p2hp::cli {
namespace {

namespace job_calls = datapool::job_calls;

struct Flags {
  std::string job;
  std::vector<std::string> more_jobs;
  std::optional<std::string> task;
  std::optional<std::string> to;
  bool force = false;
  bool follow = false;
  bool json = false;
};

int list_jobs(const Flags& flags) {
  datapool::Session session = connect_briefly();
  // Only the monitor can tell a job that waits from one that runs.
  control::ExplainJobs unfinished;
  unfinished.add_match()->set_ended(false);
  unfinished.add_fields("id,state,running");
  std::future<wire::Message> first = session.ask(wire::DATAPOOL, wrap(control::GetJobs()));
  const control::ExplanationList explanations = api::explain_jobs(session, unfinished);
  auto jobs = unwrap<control::JobList>(first.get());
  datapool::control_calls::read_rest(session, control::GetJobs(), jobs);
  report_jobs(jobs, explanations, flags.json);
  for (const control::Job& job : jobs.jobs()) {
    if (flags.json || !(job.redone() > 0 || job.in_doubt() || job.inputs_withdrawn())) continue;
    fmt::print(stderr, "{}", withdrawal_warnings(job_calls::steps(session, JobId{job.id()})));
  }
  return 0;
}

/// A request that matches these jobs, and whose reply has only these fields.
template <typename Request>
Request about(std::span<const JobId> jobs, const char* fields) {
  Request request;
  for (const JobId job : jobs) request.add_match()->set_id(number(job));
  request.add_fields(fields);
  return request;
}

/// The messages that change jobs pass over process groups.
wire::JobStatus status_of_plain_job(datapool::Session& session, JobId id) {
  wire::JobStatus status = job_calls::status(session, id);
  if (!status.group()) return status;
  throw Error(ErrorCode::invalid,
              fmt::format("{0} is a process group, which runs once; `p2hp processes reap --force "
                          "{0}` ends and removes it",
                          number(id)));
}

int get(const Flags& flags) {
  const JobId id = parse_job(flags.job);
  const Destination destination{flags.to.value_or("."), flags.force};
  if (flags.to) check_destination(destination);
  datapool::Session session = connect_patiently();
  return get_job(session, id, destination, flags.json);
}

int cancel(const Flags& flags) {
  const JobId id = parse_job(flags.job);
  datapool::Session session = connect_briefly();
  status_of_plain_job(session, id);
  Chain job = job_calls::steps(session, id);
  session.call<control::JobList>(about<control::CancelJobs>({&id, 1}, "id"));
  try {
    job = job_calls::steps(session, id);
  } catch (const Error& error) {
    // A main task may remove its job as soon as it learns of this.
    if (error.code() != ErrorCode::not_found) throw;
    for (wire::JobStatus& step : job) {
      if (!has_ended(step)) step.set_state(wire::JobStatus::CANCELLED);
    }
  }
  report_job(job, flags.json);
  return 0;
}

int retry(const Flags& flags) {
  const JobId id = parse_job(flags.job);
  datapool::Session session = connect_briefly();
  const wire::JobStatus before = status_of_plain_job(session, id);
  const auto reply = session.call<control::JobList>(about<control::RetryJobs>({&id, 1}, "retried"));
  const std::uint64_t tasks = reply.jobs().empty() ? 0 : reply.jobs(0).retried();
  if (tasks > 0 && before.has_deadline() && before.deadline().due() <= before.clock()) {
    session.tell("its deadline has passed, and does not hold any more");
  }
  if (flags.json) {
    report_retry(id, tasks);
  } else if (tasks == 0) {
    fmt::print(stderr, "job {} has no task that failed, expired or was cancelled\n", number(id));
  } else {
    fmt::print(stderr,
               "job {0}: retrying {1}; follow it with `p2hp wait {0}`, then `p2hp get {0}`\n",
               number(id), counted(tasks, "task"));
  }
  return 0;
}

int remove(const Flags& flags) {
  std::vector<JobId> jobs = {parse_job(flags.job)};
  for (const std::string& job : flags.more_jobs) jobs.push_back(parse_job(job));
  datapool::Session session = connect_briefly();
  for (const JobId job : jobs) status_of_plain_job(session, job);  // if one is not there, none goes
  for (std::span<const JobId> rest = jobs; !rest.empty();) {
    const auto some = rest.first(std::min(rest.size(), control::most_patterns));
    session.call<control::JobList>(about<control::RemoveJobs>(some, "id"));
    rest = rest.subspan(some.size());
  }
  if (flags.json) report_removal(jobs);
  return 0;
}

/// Calls the command with the job and the task that the flags name.
int with_job(const Flags& flags, datapool::Session (*connect)(), const auto& command) {
  const JobId id = parse_job(flags.job);
  datapool::Session session = connect();
  const Chain job = job_calls::steps(session, id);
  std::optional<TaskIndex> task;
  if (flags.task) task = parse_task(current_step(job), *flags.task);
  return command(session, job, task);
}

}  // namespace

void add_follow_commands(Command& p2hp) {
  static Flags flags;
  const auto about_job = [&](const std::string& name, const std::string& summary,
                             const std::string& example, Command::Action action) {
    return p2hp.add(name, summary, "p2hp " + name + " " + example, std::move(action))
        .option("JOB", flags.job, "The job's id")
        .json_flag(flags.json);
  };
  const char* task_help = "A task's number";
  p2hp.add("jobs", "List your jobs", "p2hp jobs --json", [] { return list_jobs(flags); })
      .json_flag(flags.json);
  about_job("wait", "Wait until a job has ended", "7", [] {
    return with_job(flags, connect_patiently, [](auto& session, const Chain& job, auto) {
      return wait_for(session, job, flags.json);
    });
  });
  about_job("watch", "Show a job's progress, running tasks and failures until it has ended", "7",
            [] {
              return with_job(flags, connect_patiently, [](auto& session, const Chain& job, auto) {
                return watch(session, job, flags.json);
              });
            });
  about_job("get", "Print and deliver the results that a job has so far", "7 --to out/",
            [] { return get(flags); })
      .option("--to", flags.to, "The folder for its outputs (default: the current one)")
      .flag("--force", flags.force, "Overwrite files that have other content");
  about_job(
      "logs", "Show the standard output and error of finished and running tasks", "7 12 --follow",
      [] {
        return with_job(flags, connect_patiently, [](auto& session, const Chain& job, auto task) {
          return logs(session, job, task, {flags.follow, flags.json});
        });
      })
      .option("TASK", flags.task, task_help)
      .flag("-f,--follow", flags.follow, "Go on until the task or the job has ended");
  about_job("why", "Explain why a job waits or a task failed", "7 12", [] {
    return with_job(flags, connect_briefly, [](auto& session, const Chain& job, auto task) {
      return why(session, job, task, flags.json);
    });
  }).option("TASK", flags.task, task_help);
  about_job("retry", "Run again the tasks that failed, expired or were cancelled", "7",
            [] { return retry(flags); });
  about_job("cancel", "End a job's unfinished tasks", "7", [] { return cancel(flags); });
  about_job("rm", "Cancel jobs and remove their results", "7 8", [] {
    return remove(flags);
  }).option("MORE", flags.more_jobs, "Further jobs");
}

}  // namespace p2hp::cli
