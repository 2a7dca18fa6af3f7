#include "datapool/client/job_calls.hpp"

#include "fdtp/schema/job_spec.hpp"

namespace p2hp::datapool::job_calls {
namespace {

template <typename Answer, typename Request>
Answer ask_about(Session& session, JobId job, Request request) {
  request.set_job(number(job));
  return session.call<Answer>(wire::DATAPOOL, std::move(request));
}

}  // namespace

wire::JobStatus submit(Session& session, wire::JobSpec spec, const Shipment& files) {
  *spec.mutable_files() = files.files();
  check_job_spec(spec);
  session.put_files(files.outgoing());
  const bool ends_with_session = session.is_private() && !spec.detached();
  wire::SubmitJob request;
  request.set_key(random_secret());
  *request.mutable_spec() = std::move(spec);
  auto job = session.call<wire::JobStatus>(wire::MONITOR, std::move(request));
  if (ends_with_session) session.remove_at_end(JobId{job.id()});
  return job;
}

wire::JobStatus status(Session& session, JobId job) {
  return ask_about<wire::JobStatus>(session, job, wire::GetJob());
}

wire::JobStatus wait_for_end(Session& session, JobId job) {
  wire::GetJob request;
  request.set_job(number(job));
  request.set_wait_for_end(true);
  std::future<wire::Message> answer = session.ask(wire::DATAPOOL, wrap(request));
  while (!session.await_work(answer)) continue;
  return unwrap<wire::JobStatus>(answer.get());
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
