#include "apps/p2hp/follow/chain.hpp"
#include "apps/p2hp/manage/commands.hpp"
#include "datapool/client/job_calls.hpp"
#include "fdtp/control/queue.pb.h"
#include "fdtp/control/text.hpp"
#include "fdtp/values/quantities.hpp"

namespace p2hp::cli {
namespace {

struct Given {
  std::string job;
  std::vector<std::string> more_jobs;
  std::string priority;
  bool json = false;
} given;

Row row_of_queued(const control::QueuedJob& job) {
  const std::chrono::duration<double> length(job.task_seconds());
  return {std::to_string(job.id()),
          job.name(),
          job.owner(),
          or_dash(job.project()),
          std::to_string(job.priority()),
          fmt::format("{}/{}", job.unfinished(), job.tasks()),
          job.task_seconds() > 0 ? duration_text(length) : "-",
          job.hold()};
}

Row row_of_job(const control::Job& job) {
  return {std::to_string(job.id()), job.name(),
          in_lower_case(control::Job::State_Name(job.state())), std::to_string(job.priority())};
}

int queue() {
  const auto queue = connect_briefly().call<control::Queue>(control::GetQueue());
  if (queue.ordered_by_component())
    fmt::print(stderr, "the component \"scheduler\" orders the jobs\n");
  return report_objects(queue, queue.jobs(), given.json,
                        {"JOB", "NAME", "OWNER", "PROJECT", "PRIORITY", "LEFT", "TASK", "HOLD"},
                        row_of_queued,
                        "no job is unfinished; `p2hp jobs` lists those that have ended");
}

/// If one is not there or has ended, none is changed.
template <typename Request>
int change(Request request) {
  request.add_match()->set_id(number(parse_job(given.job)));
  for (const std::string& job : given.more_jobs)
    request.add_match()->set_id(number(parse_job(job)));
  datapool::Session session = connect_briefly();
  for (const control::Job& job : request.match()) {
    const wire::JobStatus status = datapool::job_calls::status(session, JobId{job.id()});
    if (status.group() || (has_ended(status) && status.next() == 0)) {
      throw Error(
          ErrorCode::invalid,
          fmt::format("job {} is not in the queue: it {}; `p2hp queue` lists those that are",
                      job.id(), status.group() ? "is a process group" : "has ended"));
    }
  }
  const auto list = session.call<control::JobList>(std::move(request));
  return report_objects(list, list.jobs(), given.json, {"JOB", "NAME", "STATE", "PRIORITY"},
                        row_of_job);
}

int reprioritise() {
  const std::optional<int> priority = parse_number<int>(given.priority);
  if (!priority)
    throw Error(ErrorCode::invalid,
                in_quotes(given.priority) + " is not a priority, such as 10 or -5");
  control::ReprioritiseJobs request;
  request.set_priority(*priority);
  return change(std::move(request));
}

}  // namespace

void add_queue_commands(Command& p2hp) {
  p2hp.add("queue", "List the unfinished jobs in their order", "p2hp queue", queue)
      .json_flag(given.json);
  const auto about_job = [&](const std::string& name, const std::string& summary,
                             const std::string& example, Command::Action action) {
    return p2hp.add(name, summary, "p2hp " + name + " " + example, std::move(action))
        .option("JOB", given.job, "The job's id")
        .json_flag(given.json);
  };
  about_job("hold", "Let a job's running tasks finish, and start no others", "7 8", [] {
    return change(control::HoldJobs());
  }).option("MORE", given.more_jobs, "Further jobs");
  about_job("release", "Let a job that is held go on", "7 8", [] {
    return change(control::ReleaseJobs());
  }).option("MORE", given.more_jobs, "Further jobs");
  about_job("reprioritise", "Give a job another priority among its user's", "7 10", reprioritise)
      .option("PRIORITY", given.priority, "From -1000 to 1000; the higher goes first");
}

}  // namespace p2hp::cli
