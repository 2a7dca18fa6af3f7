#include "datapool/server/ledger/requests.hpp"

#include "datapool/server/ledger/files/names.hpp"
#include "datapool/server/ledger/handlers.hpp"
#include "datapool/server/ledger/jobs/commits.hpp"
#include "datapool/server/ledger/jobs/deadlines.hpp"
#include "datapool/server/ledger/jobs/grants.hpp"
#include "datapool/server/ledger/jobs/inputs.hpp"
#include "datapool/server/ledger/jobs/jobs.hpp"
#include "datapool/server/ledger/jobs/results.hpp"
#include "datapool/server/ledger/jobs/rounds.hpp"
#include "datapool/server/ledger/members/admission.hpp"
#include "datapool/server/ledger/members/exclusions.hpp"
#include "datapool/server/ledger/members/members.hpp"
#include "fdtp/control/catalogue.hpp"
#include "fdtp/schema/job_spec.hpp"

namespace p2hp::datapool {
namespace {

using Kind = wire::Message;

bool may_send(wire::Role role, wire::Message::BodyCase request) {
  switch (request) {
    case Kind::kJoin:
      return role == wire::STRANGER;
    case Kind::kLocate:
    case Kind::kRenew:
    case Kind::kLeave:
      return role != wire::STRANGER;
    case Kind::kClone:
      return role == wire::WORKER;
    case Kind::kInvite:
    case Kind::kRevoke:
    case Kind::kTakeSnapshot:
      return role == wire::OWNER;
    case Kind::kAddTasks:
    case Kind::kGetJob:
    case Kind::kListJobs:
    case Kind::kCancelJob:
    case Kind::kRemoveJob:
    case Kind::kRetryJob:
    case Kind::kGetSpec:
    case Kind::kReadResults:
    case Kind::kFindResult:
    case Kind::kPutName:
    case Kind::kGetName:
    case Kind::kRemoveName:
    case Kind::kListNames:
      return is_user(role);
    case Kind::kSubmitJob:
    case Kind::kListWorkers:
    case Kind::kLead:
    case Kind::kEnrol:
    case Kind::kFence:
    case Kind::kMakeGrants:
      return role == wire::MONITOR;
    case Kind::kReadInputs:
      return role == wire::DISPATCHER || is_user(role);
    case Kind::kGetStandings:
    case Kind::kDescribeJob:
    case Kind::kClaim:
    case Kind::kRelease:
    case Kind::kCommit:
      return role == wire::DISPATCHER;
    case Kind::kAuthoriseTransfer:
    case Kind::kRecordUpload:
      return role == wire::DATAPOOL;
    default:
      return false;
  }
}

std::optional<wire::Message> answer_when_ready(Books& books, const Peer& user,
                                               const wire::Message& request) {
  JobBook job = JobBook::open(books, awaited_job(request), user);
  const bool ended = has_ended(job.status());
  if (request.has_get_job()) {
    const bool waits = request.get_job().wait_for_end() ||
                       request.get_job().wait_for_finished() > tasks_finished(job.status());
    if (waits && !ended) return std::nullopt;
    return wrap(deadlines::report(books, job));
  }
  const std::uint64_t cursor = request.read_results().cursor();
  if (cursor >= results_recorded(job.status()) && !ended) return std::nullopt;
  if (request.read_results().delivers() && cursor == 0 && ended)
    exclusions::end_doubt(books, job, user);
  wire::ResultPage page = results::read(books, job, cursor);
  results::note_delivery(books, job, cursor + page.results_size());
  return wrap(std::move(page));
}

wire::Message describe_job(Books& books, JobId id) {
  std::optional<JobBook> job = JobBook::find_live(books, id);
  return job ? wrap(jobs::describe(books, *job)) : wrap(job_ended(id));
}

wire::Message read_inputs(Books& books, const Peer& member, const wire::JobTasks& wanted) {
  const JobId id{wanted.job()};
  const std::optional<JobBook> job =
      is_user(member.role) ? JobBook::open(books, id, member) : JobBook::find_live(books, id);
  return job ? wrap(inputs::read(books, *job, from_wire(wanted.tasks()))) : wrap(job_ended(id));
}

wire::JobSpec get_spec(Books& books, const Peer& user, const wire::GetSpec& request) {
  JobBook job = JobBook::open(books, JobId{request.job()}, user);
  return request.with_files() ? jobs::spec_with_files(books, job) : job.outline();
}

wire::SynAck authorise_transfer(Books& books, const Peer& member, const wire::Syn& syn) {
  const references::Account account = jobs::account_for(books, member, syn);
  wire::SynAck agreement;
  if (syn.put() || syn.name().empty()) {
    agreement = references::authorise(books, account, syn);
  } else {
    *agreement.mutable_named() = names::look_up(books, account, JobId{syn.job()}, syn.name());
  }
  agreement.set_clock(books.clock);
  return agreement;
}

/// For the requests whose answer is `Done`.
void carry_out(Books& books, const Peer& member, wire::Message& request) {
  switch (request.body_case()) {
    case Kind::kAddTasks:
      return inputs::add(books, member, std::move(*request.mutable_add_tasks()));
    case Kind::kRemoveJob:
      return jobs::remove(books, member, JobId{request.remove_job().job()});
    case Kind::kPutName:
      return names::put(books, member, request.put_name());
    case Kind::kRemoveName:
      return names::remove(books, member, request.remove_name());
    case Kind::kLeave:
      return members::leave(books, member);
    case Kind::kTakeSnapshot:
      return books.host.take_snapshot(request.take_snapshot().name());
    case Kind::kFence:
      return grants::fence(books, request.fence());
    case Kind::kRelease:
      return grants::release(books, member.name, request.release());
    case Kind::kRecordUpload: {
      const wire::Syn& syn = request.record_upload().syn();
      return references::record_upload(books, jobs::account_for(books, member, syn), syn);
    }
    default:
      throw unexpected(request);
  }
}

wire::Message answer_about_members(Books& books, const Peer& member, wire::Message& request) {
  switch (request.body_case()) {
    case Kind::kJoin:
      return wrap(admission::join(books, request.join()));
    case Kind::kClone:
      return wrap(admission::clone(books, member, request.clone()));
    case Kind::kRenew:
      return wrap(admission::renew(books, member, request.renew()));
    case Kind::kRevoke:
      return wrap(members::revoke(books, request.revoke().name()));
    case Kind::kListWorkers:
      return wrap(members::workers(books));
    case Kind::kGetStandings: {
      const Texts& workers = request.get_standings().workers();
      return wrap(members::standings_of(books, {workers.begin(), workers.end()}));
    }
    default:
      carry_out(books, member, request);
      return wrap(wire::Done());
  }
}

}  // namespace

Peer authorise(const Peer& sender, const wire::Message& request) {
  if (!may_send(sender.role, request.body_case()) && find_handler(sender.role, request) == nullptr)
    throw not_allowed(sender, request);
  if (!request.has_submit_job() && !request.has_authorise_transfer() &&
      !request.has_record_upload()) {
    return sender;
  }
  check_member_name(request.on_behalf_of().name());
  return {request.on_behalf_of().role(), request.on_behalf_of().name()};
}

bool is_question(const wire::Message& request) {
  if (!request.has_enclosed())
    return request.has_locate() || request.has_get_job() || request.has_list_workers();
  return std::ranges::any_of(control::catalogue(), [&](const control::Call& call) {
    return call.reads_only && call.request->full_name() == request.enclosed().kind();
  });
}

JobId awaited_job(const wire::Message& request) {
  return JobId{request.has_get_job() ? request.get_job().job() : request.read_results().job()};
}

std::optional<wire::Message> answer(Books& books, const Peer& member, wire::Message& request) {
  switch (request.body_case()) {
    case Kind::kSubmitJob:
      return wrap(jobs::submit(books, member, request.submit_job()));
    case Kind::kGetJob:
    case Kind::kReadResults:
      return answer_when_ready(books, member, request);
    case Kind::kListJobs:
      return wrap(jobs::list(books, member, JobId{request.list_jobs().after()}));
    case Kind::kCancelJob:
      return wrap(jobs::cancel(books, member, JobId{request.cancel_job().job()}));
    case Kind::kRetryJob:
      return wrap(rounds::retry(books, member, request.retry_job()));
    case Kind::kGetSpec:
      return wrap(get_spec(books, member, request.get_spec()));
    case Kind::kFindResult:
      return wrap(results::find(books, member, request.find_result()));
    case Kind::kGetName:
      return wrap(names::get(books, member, request.get_name().name()));
    case Kind::kListNames:
      return wrap(names::list(books, member, request.list_names().after()));
    case Kind::kEnrol:
      return wrap(grants::enrol(books, request.enrol()));
    case Kind::kMakeGrants:
      return wrap(grants::make(books, request.make_grants()));
    case Kind::kClaim:
      return wrap(grants::claim(books, member.name, request.claim()));
    case Kind::kDescribeJob:
      return describe_job(books, JobId{request.describe_job().job()});
    case Kind::kReadInputs:
      return read_inputs(books, member, request.read_inputs().tasks());
    case Kind::kCommit:
      return wrap(commits::record(books, member.name, std::move(*request.mutable_commit())));
    case Kind::kAuthoriseTransfer:
      return wrap(authorise_transfer(books, member, request.authorise_transfer().syn()));
    default:
      return answer_about_members(books, member, request);
  }
}

}  // namespace p2hp::datapool
