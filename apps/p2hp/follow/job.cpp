#include "apps/p2hp/commands/commands.hpp"
#include "apps/p2hp/commands/connect.hpp"
#include "apps/p2hp/commands/reports.hpp"
#include "apps/p2hp/follow/job_output.hpp"
#include "apps/p2hp/usage.hpp"
#include "datapool/client/job_calls.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

namespace job_calls = datapool::job_calls;

JobId parse_job(const std::string& text) {
  if (const auto id = parse_number<std::uint64_t>(text)) return JobId{*id};
  throw Error(ErrorCode::invalid, in_quotes(text) + " is not a job's id; `p2hp jobs` lists yours");
}

int wait(const std::string& job, bool json) {
  const JobId id = parse_job(job);
  datapool::Session session = connect_patiently();
  const wire::JobStatus status = job_calls::wait_for_end(session, id);
  report_job(status, json);
  return status.state() == wire::JobStatus::FINISHED && status.failed() == 0 ? 0 : 1;
}

int get(const std::string& job) {
  const JobId id = parse_job(job);
  datapool::Session session = connect_patiently();
  return print_job(session, job_calls::status(session, id));
}

int cancel(const std::string& job, bool json) {
  const JobId id = parse_job(job);
  datapool::Session session = connect_briefly();
  report_job(job_calls::cancel(session, id), json);
  return 0;
}

int remove(const std::string& job) {
  const JobId id = parse_job(job);
  datapool::Session session = connect_briefly();
  job_calls::status(session, id);  // names a job that is not there
  job_calls::remove(session, id);
  return 0;
}

}  // namespace

void add_follow_commands(Command& p2hp) {
  static std::string job;
  static bool json = false;
  const auto about_job = [&](const std::string& name, const std::string& summary,
                             Command::Action action) {
    return p2hp.add(name, summary, "p2hp " + name + " 7", std::move(action))
        .option("JOB", job, "The job's id");
  };
  p2hp.add("jobs", "List your jobs", "p2hp jobs --json", [] { return jobs(json); }).json_flag(json);
  about_job("wait", "Wait until a job has ended", [] { return wait(job, json); }).json_flag(json);
  about_job("get", "Print the output of a job's finished tasks", [] { return get(job); });
  about_job("cancel", "End a job's unfinished tasks", [] {
    return cancel(job, json);
  }).json_flag(json);
  about_job("rm", "Cancel a job and remove its results", [] { return remove(job); });
}

}  // namespace p2hp::cli
