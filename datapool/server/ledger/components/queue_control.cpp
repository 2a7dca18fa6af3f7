#include <fmt/format.h>

#include <algorithm>

#include "datapool/server/ledger/components/accounts.hpp"
#include "datapool/server/ledger/components/component_handlers.hpp"
#include "datapool/server/ledger/components/job_events.hpp"
#include "datapool/server/ledger/components/ranks.hpp"
#include "datapool/server/ledger/components/services.hpp"
#include "datapool/server/ledger/jobs/job_control.hpp"
#include "fdtp/control/queue.pb.h"
#include "fdtp/control/text.hpp"
#include "fdtp/schema/hold.hpp"
#include "fdtp/schema/precedence.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool {
namespace {

control::QueuedJob describe(const Books& books, const JobBook& job) {
  const wire::JobStatus& status = job.status();
  control::QueuedJob view;
  view.set_id(status.id());
  view.set_name(status.name());
  view.set_owner(status.owner());
  view.set_project(status.project());
  view.set_priority(status.priority());
  view.set_tasks(status.tasks());
  view.set_unfinished(status.tasks() - tasks_finished(status));
  view.set_cores(std::max(1U, job.record().terms().needs().cores()));
  view.set_task_seconds(double(status.mean_micros()) / 1e6);
  if (status.has_deadline())
    view.set_seconds_to_deadline(double(status.deadline().due() - books.clock) / 1e3);
  view.set_submitted(control::iso_date(status.submitted()));
  view.set_hold(hold_text(status));
  return view;
}

control::Queue get_queue(Books& books, const Peer& user, const control::GetQueue& request) {
  control::Page<control::Queue> page(request);
  std::map<std::tuple<std::uint64_t, std::string, Precedence>, control::QueuedJob> in_order;
  for (const JobId id : JobBook::live_jobs(books)) {
    const JobBook job = *JobBook::find(books, id);
    const wire::JobStatus& status = job.status();
    if (status.held() || status.group() || !has_access(user, status.owner())) continue;
    const Precedence place = Precedence::of(id, job.terms(), undated);
    in_order.emplace(std::tuple(place.rank, status.owner(), place), describe(books, job));
  }
  for (auto& [place, job] : in_order) page.add_if_matching(std::move(job));
  control::Queue queue;
  queue.set_ordered_by_component(!books.ranks.empty());
  return page.reply(std::move(queue));
}

/// `change` gets each step that has not ended, and returns whether it has changed it.
control::JobList change_jobs(Books& books, const Peer& user, const auto& request,
                             const std::function<bool(JobBook&)>& change, const std::string& kind,
                             const std::string& what) {
  job_control::Matches found(books, user, request);
  for (const Chain& chain : found.chains()) {
    for (const wire::JobStatus& step : chain) {
      std::optional<JobBook> job = JobBook::find_live(books, JobId{step.id()});
      if (!job || !change(*job)) continue;
      job->save();
      books.changed_terms.insert(job->id());
      job_events::tell(books, *job, kind, what, {{"by", user.name}});
    }
    found.add(found.view_as_it_is_now(chain));
  }
  return found.reply();
}

bool is_held_by_owner(const JobBook& job) {
  return job.status().held_by() == role_name(wire::OWNER);
}

control::JobList hold(Books& books, const Peer& user, const control::HoldJobs& request) {
  const auto change = [&](JobBook& job) {
    if (is_held_by_owner(job) || job.status().held_by() == user.name) return false;
    job.status().set_held_by(user.name);
    return true;
  };
  return change_jobs(books, user, request, change, "held", "was held by " + user.name);
}

control::JobList release(Books& books, const Peer& user, const control::ReleaseJobs& request) {
  const auto change = [&](JobBook& job) {
    if (job.status().held_by().empty()) return false;
    if (is_held_by_owner(job) && user.role != wire::OWNER) {
      throw Error(ErrorCode::denied,
                  fmt::format("the pool's owner has held job {}, and alone may release it",
                              number(job.id())));
    }
    job.status().clear_held_by();
    return true;
  };
  return change_jobs(books, user, request, change, "released", "was released by " + user.name);
}

control::JobList reprioritise(Books& books, const Peer& user,
                              const control::ReprioritiseJobs& request) {
  const int priority = request.priority();
  if (!request.has_priority() || priority < -limits::priority || priority > limits::priority)
    throw Error(ErrorCode::invalid,
                fmt::format("say a priority from -{0} to {0}", limits::priority));
  const auto change = [&](JobBook& job) {
    if (job.status().priority() == priority) return false;
    job.status().set_priority(priority);
    return true;
  };
  return change_jobs(books, user, request, change, "reprioritised",
                     fmt::format("has the priority {} now", priority));
}

control::Queue order_jobs(Books& books, const Peer&, const control::OrderJobs& request) {
  books.services->require(Services::scheduler(), request.lease());
  ranks::assign(books, {request.jobs().data(), std::size_t(request.jobs_size())});
  control::Queue reply;
  reply.set_ordered_by_component(!books.ranks.empty());
  return reply;
}

wire::TermsOfJobs get_terms(Books& books, const Peer&, const wire::GetTerms& request) {
  std::set<JobId> jobs;
  for (const std::uint64_t job : request.jobs()) jobs.insert(JobId{job});
  return accounts::weighed_terms(books, jobs);
}

}  // namespace

Handlers queue_handlers() {
  return {handler(is_user, get_queue),   handler(is_user, hold),
          handler(is_user, release),     handler(is_user, reprioritise),
          handler(is_owner, order_jobs), handler(is_dispatcher, get_terms)};
}

}  // namespace p2hp::datapool
