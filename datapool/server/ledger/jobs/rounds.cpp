#include "datapool/server/ledger/jobs/rounds.hpp"

#include <fmt/format.h>

#include "datapool/server/ledger/components/accounts.hpp"
#include "datapool/server/ledger/jobs/chains.hpp"
#include "datapool/server/ledger/jobs/deadlines.hpp"
#include "datapool/server/ledger/jobs/results.hpp"
#include "fdtp/schema/job_spec.hpp"

namespace p2hp::datapool::rounds {
namespace {

void reopen(Books& books, JobBook& job) {
  wire::JobStatus& status = job.status();
  const bool was_open = job.record().was_open();
  if (was_open && status.listed() && !job.record().filled_by_feed()) {
    throw Error(
        ErrorCode::invalid,
        fmt::format("job {} was ended before it had all its tasks; submit it again", status.id()));
  }
  status.set_state(was_open ? wire::JobStatus::OPEN : wire::JobStatus::CLOSED);
  status.clear_ending();
  status.clear_refusal();
  if (!status.warm()) status.set_detached(true);
  job.record().set_was_open(false);
  books.records.mark(Key(Table::live_jobs, job.id()));
}

/// Returns how many tasks will run that would not have.
std::uint64_t retry_step(Books& books, JobBook& job) {
  const bool ended = has_ended(job.status());
  if (has_succeeded(job.status()) || (!ended && job.status().failed() == 0)) return 0;
  const std::uint64_t never_ran = ended ? job.ungranted().size() : 0;
  const RangeSet failed = results::withdraw_failures(books, job);
  begin(books, job, failed);
  return never_ran + failed.size();
}

}  // namespace

void begin(Books& books, JobBook& job, const RangeSet& tasks) {
  if (has_ended(job.status())) reopen(books, job);
  if (job.status().deadline().due() <= books.clock) job.status().clear_deadline();
  record::Round& round = *job.record().mutable_round();
  round.set_number(round.number() + 1);
  round.set_clock(books.clock);
  deadlines::give_back(books, job, tasks);
  deadlines::set_alarm(books, job);
}

wire::Retried retry(Books& books, const Peer& user, const wire::RetryJob& request) {
  const JobBook asked = JobBook::open(books, JobId{request.job()}, user);
  if (asked.status().group()) {
    throw Error(
        ErrorCode::invalid,
        fmt::format("{} is a process group, which runs once; start another", request.job()));
  }
  wire::Retried answer;
  if (!request.key().empty() &&
      request.key().substr(0, Digest::size) == asked.record().round().key()) {
    answer.set_tasks(asked.record().round().tasks());
    return answer;
  }
  books.require_room();
  std::vector<JobBook> steps = chains::steps_of(books, asked);
  const bool had_ended = has_ended(steps.back().status());
  if (!has_succeeded(steps.back().status())) accounts::admit(books, asked.status(), had_ended);
  for (JobBook& step : steps) answer.set_tasks(answer.tasks() + retry_step(books, step));
  for (JobBook& step : steps) {
    if (step.id() == asked.id()) {
      step.record().mutable_round()->set_key(request.key().substr(0, Digest::size));
      step.record().mutable_round()->set_tasks(answer.tasks());
    }
    step.save();
  }
  // A step may have been cancelled while held, and the one before it have succeeded since.
  for (const JobBook& step : steps) {
    JobBook current = *JobBook::find(books, step.id());
    chains::save(books, current);
  }
  return answer;
}

}  // namespace p2hp::datapool::rounds
