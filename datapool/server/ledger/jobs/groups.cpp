#include "datapool/server/ledger/jobs/groups.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "datapool/server/ledger/components/job_events.hpp"
#include "datapool/server/ledger/jobs/grants.hpp"
#include "datapool/server/ledger/jobs/jobs.hpp"
#include "datapool/server/ledger/jobs/results.hpp"
#include "fdtp/schema/groups.hpp"
#include "fdtp/schema/groups.pb.h"
#include "fdtp/schema/job_spec.hpp"

namespace p2hp::datapool::groups {
namespace {

constexpr std::chrono::milliseconds usual_keeping = 24h;
constexpr int most_signal_keys = 32;

void fail(Books& books, JobBook& job, const RangeSet& tasks, const auto& failure_of) {
  results::Recorder recorder(books, job);
  tasks.for_each([&](TaskIndex task) { recorder.add(failure_of(task)); });
  recorder.flush();
}

wire::GroupGranted grant(Books& books, const Peer&, const wire::GrantGroup& request) {
  grants::require_lease(books, Epoch{request.lease()});
  wire::GroupGranted granted;
  granted.set_job(request.job());
  granted.set_last(request.last());
  std::optional<JobBook> job = JobBook::find_live(books, JobId{request.job()});
  if (!job || !job->status().group() || job->shares().ungranted() == 0) return granted;
  for (const auto& [dispatcher, present] :
       std::map(request.present().begin(), request.present().end())) {
    const auto epoch = books.records.get<record::Number>(Key(Table::dispatchers, dispatcher));
    if (!epoch) continue;
    const RangeSet tasks = job->take_ungranted(from_wire(present));
    job->give_to(dispatcher, tasks);
    *granted.add_grants() = grants::grant_of(dispatcher, Epoch{epoch->value()}, job->id(), tasks);
  }
  if (request.last()) {
    fail(books, *job, job->take_ungranted(UINT64_MAX),
         [](TaskIndex task) { return not_started(task, "the worker is offline"); });
  }
  job->save();
  return granted;
}

}  // namespace

void admit(Books& books, const Peer& user, const wire::JobSpec& spec, record::Job& job) {
  if (spec.group().workers().empty())
    throw Error(ErrorCode::invalid, "a process group names one worker for each process");
  if (spec.group().diagnostic() && user.role != wire::OWNER)
    throw Error(ErrorCode::denied, "only the pool's owner may run a diagnostic");
  job.mutable_status()->set_group(true);
  wire::Group& terms = *job.mutable_terms()->mutable_group() = spec.group();
  terms.clear_workers();
  terms.clear_tool();
  if (terms.has_gang()) terms.mutable_gang()->Clear();
  books.records.mark(Key(Table::process_groups, JobId{job.status().id()}));
}

Handlers handlers() {
  return {handler([](wire::Role role) { return role == wire::MONITOR; }, grant)};
}

void lose(Books& books, JobBook& job, const RangeSet& tasks) {
  fail(books, job, tasks, [](TaskIndex task) {
    return lost(task,
                "the worker's dispatcher was lost, and the worker has not been heard of since");
  });
}

void signal(Books& books, JobBook& job, int signal, const std::string& key) {
  auto& keys = *job.record().mutable_signal_keys();
  const std::string mark(Digest::of(key).bytes().substr(0, 8));
  if (has_ended(job.status()) || (!key.empty() && std::ranges::count(keys, mark) > 0)) return;
  wire::Group& terms = *job.record().mutable_terms()->mutable_group();
  if (terms.signals_size() == limits::group_signals) {
    throw Error(ErrorCode::invalid,
                fmt::format("a process group takes at most {} signals; `p2hp processes reap {} "
                            "--force` ends this one",
                            limits::group_signals, number(job.id())));
  }
  if (keys.size() == most_signal_keys) keys.erase(keys.begin());
  keys.Add(std::string(mark));
  terms.add_signals(signal);
  job_events::tell(books, job, "signalled", "was sent " + signal_name(signal),
                   {{"signal", signal_name(signal)}});
  job.save();
}

std::vector<JobId> all(Books& books) {
  std::vector<JobId> jobs;
  for (const std::string& key : books.records.keys(Key(Table::process_groups)))
    jobs.push_back(job_in(key));
  return jobs;
}

void note_end(Books& books, JobBook& job) {
  record::Job& record = job.record();
  const auto kept = std::int64_t(record.terms().group().kept_millis());
  if (record.removal_due() == 0)
    record.set_removal_due(books.clock + (kept > 0 ? kept : usual_keeping.count()));
  books.alarms.set(job.id(), record.removal_due());
}

void set_alarms(Books& books) {
  for (const JobId id : all(books)) {
    const std::int64_t due = JobBook::find(books, id)->record().removal_due();
    if (due != 0) books.alarms.set(id, due);
  }
}

void remove_if_due(Books& books, JobId id) {
  const std::optional<JobBook> job = JobBook::find(books, id);
  const std::int64_t due = job ? job->record().removal_due() : 0;
  if (due > books.clock) return books.alarms.set(id, due);
  if (due != 0) jobs::remove(books, {wire::OWNER, job->status().owner()}, id);
}

}  // namespace p2hp::datapool::groups
