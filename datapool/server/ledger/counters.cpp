#include "datapool/server/ledger/counters.hpp"

#include "datapool/server/ledger/components/usage.hpp"
#include "datapool/server/ledger/members/credit.hpp"
#include "fdtp/control/pool.pb.h"
#include "fdtp/control/selection.hpp"
#include "fdtp/schema/job_spec.hpp"

namespace p2hp::datapool::counters {
namespace {

constexpr std::string_view outcomes = "outcomes";

/// Of the tallies under a prefix, which are by user: the user's own, or for the owner all.
record::Tally sum_for(Books& books, const Peer& user, const Key& prefix) {
  record::Tally sum;
  books.records.scan<record::Tally>(prefix, prefix, [&](std::string_view name, const auto& tally) {
    if (has_access(user, name.substr(0, name.size() - 1))) usage::add_to(sum, tally);
    return true;
  });
  return sum;
}

control::Counters count(Books& books, const Peer& user, const control::GetCounters& request) {
  control::Page<control::Counters> page(request);
  std::uint64_t jobs = 0;
  std::uint64_t tasks = 0;
  for (const JobId id : JobBook::live_jobs(books)) {
    const wire::JobStatus job = books.records.get<record::Job>(Key(Table::jobs, id))->status();
    if (job.group() || !has_access(user, job.owner())) continue;
    ++jobs;
    tasks += job.tasks() - tasks_finished(job);
  }
  control::Counters counters;
  counters.set_unfinished_jobs(jobs);
  counters.set_unfinished_tasks(tasks);
  const record::Tally recorded = sum_for(books, user, Key(Table::pool, outcomes));
  counters.set_succeeded_tasks(recorded.tasks());
  counters.set_failed_tasks(recorded.failed());
  counters.set_core_seconds(double(sum_for(books, user, Key(Table::user_tallies)).core_micros()) /
                            1e6);
  counters.set_excluded_workers(books.records.keys(Key(Table::excluded)).size());
  counters.set_free_disk_bytes(books.host.room());
  return page.reply(std::move(counters));
}

control::Credit view_of(const wire::Credit& credit, control::Credit::Kind kind) {
  control::Credit view;
  view.set_name(credit.name());
  view.set_kind(kind);
  view.set_tasks(credit.tasks());
  view.set_core_seconds(double(credit.core_micros()) / 1e6);
  for (const wire::Credit& worker : credit.workers())
    *view.add_workers() = view_of(worker, control::Credit::WORKER);
  return view;
}

control::CreditList get_credit(Books& books, const Peer& asker, const control::GetCredit& request) {
  control::Page<control::CreditList> page(request);
  const wire::Credits all = credit::report(books, asker);
  for (const wire::Credit& volunteer : all.volunteers())
    page.add_if_matching(view_of(volunteer, control::Credit::VOLUNTEER));
  for (const wire::Credit& user : all.users())
    page.add_if_matching(view_of(user, control::Credit::USER));
  return page.reply();
}

}  // namespace

void count_results(Books& books, const std::string& user, std::uint64_t succeeded,
                   std::uint64_t failed) {
  const Key key(Table::pool, outcomes, user);
  record::Tally tally = books.records.get_or_blank<record::Tally>(key);
  tally.set_tasks(tally.tasks() + succeeded);
  tally.set_failed(tally.failed() + failed);
  books.records.put(key, tally);
}

Handlers handlers() {
  const auto may_see_credit = [](wire::Role role) { return is_user(role) || role == wire::WORKER; };
  return {handler(is_user, count), handler(+may_see_credit, get_credit)};
}

}  // namespace p2hp::datapool::counters
