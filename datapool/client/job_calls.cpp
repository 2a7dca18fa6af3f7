#include "datapool/client/job_calls.hpp"

#include "datapool/client/lookout.hpp"
#include "fdtp/schema/job_spec.hpp"

namespace p2hp::datapool::job_calls {
namespace {

template <typename Answer, typename Request>
Answer ask_about(Session& session, JobId job, Request request) {
  request.set_job(number(job));
  return session.call<Answer>(wire::DATAPOOL, std::move(request));
}

}  // namespace

wire::JobStatus submit(Session& session, wire::JobSpec spec, const Shipment& files,
                       const std::string& key) {
  spec.mutable_files()->MergeFrom(files.files());
  check_job_spec(spec);
  session.sign(spec);
  session.put_files(files.outgoing());
  const bool ends_with_session = session.is_private() && !spec.detached() && key.empty();
  wire::SubmitJob request;
  request.set_key(key.empty() ? random_secret() : key);
  *request.mutable_spec() = std::move(spec);
  auto job = session.call<wire::JobStatus>(wire::MONITOR, std::move(request));
  if (ends_with_session) session.end_with_session(JobId{job.id()});
  return job;
}

wire::JobStatus status(Session& session, JobId job) {
  return ask_about<wire::JobStatus>(session, job, wire::GetJob());
}

std::vector<wire::JobStatus> steps(Session& session, JobId job) {
  std::vector<wire::JobStatus> chain = {status(session, job)};
  while (chain.front().previous() != 0) {
    chain.insert(chain.begin(), status(session, JobId{chain.front().previous()}));
  }
  return chain;
}

wire::JobSpec spec(Session& session, JobId job, WithFiles files) {
  wire::GetSpec request;
  request.set_with_files(files == WithFiles::yes);
  return ask_about<wire::JobSpec>(session, job, request);
}

std::vector<wire::Task> tasks(Session& session, JobId job, const RangeSet& wanted) {
  wire::ReadInputs request;
  *request.mutable_tasks() = job_tasks(job, wanted);
  const auto inputs = session.call<wire::Inputs>(wire::DATAPOOL, std::move(request));
  return {inputs.tasks().begin(), inputs.tasks().end()};
}

std::optional<wire::Result> find_result(Session& session, JobId job, TaskIndex index) {
  wire::FindResult request;
  request.set_index(index);
  const auto page = ask_about<wire::ResultPage>(session, job, request);
  return page.results().empty() ? std::nullopt : std::optional(page.results(0));
}

wire::Explanation explain(Session& session, JobId job, std::optional<TaskIndex> task) {
  return unwrap<wire::Explanation>(ask_to_explain(session, job, task).get());
}

std::uint64_t retry(Session& session, JobId job) {
  wire::RetryJob request;
  request.set_key(random_secret());
  return ask_about<wire::Retried>(session, job, request).tasks();
}

wire::JobStatus cancel(Session& session, JobId job) {
  return ask_about<wire::JobStatus>(session, job, wire::CancelJob());
}

void remove(Session& session, JobId job) {
  ask_about<wire::Done>(session, job, wire::RemoveJob());
}

std::vector<wire::JobStatus> list(Session& session) {
  std::vector<wire::JobStatus> jobs;
  for (wire::ListJobs request;; request.set_after(jobs.back().id())) {
    const auto page = session.call<wire::JobList>(wire::DATAPOOL, request);
    if (page.jobs().empty()) return jobs;
    jobs.insert(jobs.end(), page.jobs().begin(), page.jobs().end());
  }
}

}  // namespace p2hp::datapool::job_calls
