#include "apps/p2hp/commands/commands.hpp"
#include "apps/p2hp/commands/connect.hpp"
#include "apps/p2hp/commands/reports.hpp"
#include "apps/p2hp/output/job_output.hpp"
#include "datapool/client/job_calls.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

namespace job_calls = datapool::job_calls;

JobId parse_job(const std::string& text) {
  if (const auto id = parse_number<std::uint64_t>(text)) return JobId{*id};
  throw Error(ErrorCode::invalid, in_quotes(text) + " is not a job's id; `p2hp jobs` lists yours");
}

}  // namespace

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

}  // namespace p2hp::cli
