#include "datapool/server/ledger/members/credit.hpp"

#include <algorithm>

#include "datapool/server/ledger/members/members.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool::credit {
namespace {

/// After a volunteer's name, it makes one that no member can have.
constexpr std::string_view of_the_forgotten = "/ended";

std::string volunteer_of(Books& books, const std::string& worker) {
  return worker.ends_with(of_the_forgotten) ? worker.substr(0, worker.find('/'))
                                            : members::find(books, worker).volunteer();
}

record::Tally tally_of(Books& books, Table table, const std::string& name) {
  return books.records.get_or_blank<record::Tally>(Key(table, name));
}

void add_to(auto& sum, const auto& more) {
  sum.set_tasks(sum.tasks() + more.tasks());
  sum.set_core_micros(sum.core_micros() + std::min(more.core_micros(), ~sum.core_micros()));
}

void pay_to(Books& books, Table table, const std::string& name, const record::Tally& earned) {
  record::Tally tally = tally_of(books, table, name);
  add_to(tally, earned);
  tally.set_agreed(tally.agreed() + earned.agreed());
  books.records.put(Key(table, name), tally);
}

wire::Credit credit_of(Books& books, Table table, const std::string& name) {
  wire::Credit credit;
  credit.set_name(name);
  add_to(credit, tally_of(books, table, name));
  return credit;
}

}  // namespace

std::uint64_t core_micros_of(const JobBook& job, const wire::Result& result) {
  return std::min(result.micros(), limits::longest_millis * 1000) *
         std::max(job.record().terms().needs().cores(), 1U);
}

Earnings::Earnings(Books& books, JobBook& job, const wire::JobResults& batch)
    : books_(books), job_(job) {
  int end = 0;
  for (const wire::Authors& authors : batch.authors()) {
    if (authors.results() > std::uint32_t(batch.results_size() - end)) {
      throw Error(ErrorCode::protocol, "a commit has more authors than results");
    }
    end += int(authors.results());
    Run run{&authors};
    run.excluded =
        authors.workers_size() == 1 && books.records.has(Key(Table::excluded, authors.workers(0)));
    run.trusted = run.from_trusted = !authors.workers().empty();
    for (const std::string& name : authors.workers()) {
      const record::Member worker = members::find(books, name);
      if (worker.trust() == wire::TRUSTED) continue;
      run.trusted = false;
      run.from_trusted = run.from_trusted && worker.user() == job.status().owner();
    }
    runs_.emplace(end, std::move(run));
  }
}

bool Earnings::is_by_excluded(int position) const {
  const auto run = runs_.upper_bound(position);
  return run != runs_.end() && run->second.excluded;
}

bool Earnings::is_from_trusted(int position) const {
  const auto run = runs_.upper_bound(position);
  return run != runs_.end() && run->second.from_trusted;
}

const std::string* Earnings::add(int position, const wire::Result& result) {
  const auto found = runs_.upper_bound(position);
  if (found == runs_.end() || !result.failure().empty()) return nullptr;
  Run& run = found->second;
  run.earned.set_tasks(run.earned.tasks() + 1);
  run.earned.set_core_micros(run.earned.core_micros() + core_micros_of(job_, result));
  if (run.authors->workers_size() > 1) {
    run.earned.set_agreed(run.earned.tasks());
    job_.status().set_checked(job_.status().checked() + 1);
  }
  if (run.authors->checks_skipped())
    job_.status().set_checks_skipped(job_.status().checks_skipped() + 1);
  return run.authors->workers_size() == 1 && !run.trusted ? &run.authors->workers(0) : nullptr;
}

void Earnings::pay() {
  record::Tally for_user;
  for (const auto& [end, run] : runs_) {
    if (run.earned.tasks() == 0) continue;
    for (const std::string& worker : run.authors->workers()) {
      pay_to(books_, Table::worker_tallies, worker, run.earned);
      add_to(for_user, run.earned);
    }
  }
  if (for_user.tasks() > 0) pay_to(books_, Table::user_tallies, job_.status().owner(), for_user);
}

void take_back(Books& books, const std::string& worker, const std::string& user,
               std::uint64_t tasks, std::uint64_t core_micros) {
  for (const auto& [table, name] :
       {std::pair(Table::worker_tallies, worker), std::pair(Table::user_tallies, user)}) {
    record::Tally tally = tally_of(books, table, name);
    tally.set_tasks(tally.tasks() - std::min(tally.tasks(), tasks));
    tally.set_core_micros(tally.core_micros() - std::min(tally.core_micros(), core_micros));
    books.records.put(Key(table, name), tally);
  }
}

void pass_to_volunteer(Books& books, const std::string& worker, const std::string& volunteer) {
  const Key key(Table::worker_tallies, worker);
  const auto tally = books.records.get<record::Tally>(key);
  if (!tally) return;
  pay_to(books, Table::worker_tallies, volunteer + std::string(of_the_forgotten), *tally);
  books.records.erase(key);
}

void forget_trust(Books& books, const std::string& worker) {
  record::Tally tally = tally_of(books, Table::worker_tallies, worker);
  tally.clear_agreed();
  books.records.put(Key(Table::worker_tallies, worker), tally);
}

wire::Credits report(Books& books, const Peer& asker) {
  const std::string only = is_user(asker.role) ? "" : members::find(books, asker.name).volunteer();
  std::map<std::string, wire::Credit> volunteers;
  if (!only.empty()) volunteers[only].set_name(only);
  for (const std::string& worker : books.records.names(Table::worker_tallies)) {
    const std::string name = volunteer_of(books, worker);
    if (!only.empty() && name != only) continue;
    wire::Credit& volunteer = volunteers[name];
    volunteer.set_name(name);
    add_to(volunteer, *volunteer.add_workers() = credit_of(books, Table::worker_tallies, worker));
  }
  wire::Credits credits;
  for (auto& [name, volunteer] : volunteers) *credits.add_volunteers() = std::move(volunteer);
  for (const std::string& user : books.records.names(Table::user_tallies)) {
    if (asker.role != wire::OWNER && (asker.role != wire::USER || asker.name != user)) continue;
    *credits.add_users() = credit_of(books, Table::user_tallies, user);
  }
  return credits;
}

}  // namespace p2hp::datapool::credit
