#include "datapool/server/ledger/jobs/job_book.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "datapool/server/ledger/components/diagnostics.hpp"
#include "datapool/server/ledger/components/job_events.hpp"
#include "datapool/server/ledger/components/ranks.hpp"
#include "datapool/server/ledger/jobs/groups.hpp"
#include "fdtp/identity/warrants.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/schema/job_spec.hpp"

namespace p2hp::datapool {

std::optional<JobBook> JobBook::find(Books& books, JobId job) {
  auto record = books.records.get<record::Job>(Key(Table::jobs, job));
  if (!record) return std::nullopt;
  return JobBook(books, std::move(*record));
}

std::optional<JobBook> JobBook::find_live(Books& books, JobId job) {
  std::optional<JobBook> book = find(books, job);
  if (book && has_ended(book->status())) return std::nullopt;
  return book;
}

JobBook JobBook::open(Books& books, JobId job, const Peer& user) {
  std::optional<JobBook> book = find(books, job);
  if (book && has_access(user, book->status().owner())) {
    return std::move(*book);
  }
  throw Error(ErrorCode::not_found,
              fmt::format("there is no job {}; `p2hp jobs` lists yours", number(job)));
}

JobBook JobBook::open_by_ticket(Books& books, JobId job, const Peer& sender,
                                const std::string& ticket) {
  std::optional<JobBook> book = find_live(books, job);
  if (sender.role == wire::WORKER && book &&
      is_ticket_for(ticket, book->record().ticket(), sender.name)) {
    return std::move(*book);
  }
  throw Error(ErrorCode::denied, fmt::format("job {} has ended, or was not given to this {}",
                                             number(job), role_name(sender.role)));
}

std::vector<JobId> JobBook::live_jobs(Books& books) {
  std::vector<JobId> jobs;
  for (const std::string& key : books.records.keys(Key(Table::live_jobs)))
    jobs.push_back(job_in(key));
  return jobs;
}

JobBook::JobBook(Books& books, record::Job record)
    : books_(books),
      record_(std::move(record)),
      ungranted_(from_wire(record_.ungranted())),
      changes_{has_ended(record_.status())} {}

wire::JobStatus JobBook::report() const {
  wire::JobStatus report = status();
  report.set_clock(books_.clock);
  report.set_rank(ranks::of(books_, id()));
  return report;
}

wire::JobTerms JobBook::terms() const {
  wire::JobTerms terms = record_.terms();
  terms.set_owner(status().owner());
  terms.set_project(status().project());
  terms.set_priority(status().priority());
  terms.set_on_hold(is_on_hold(status()));
  terms.set_rank(ranks::of(books_, id()));
  if (status().has_deadline()) *terms.mutable_deadline() = status().deadline();
  return terms;
}

wire::JobShares JobBook::shares() const {
  wire::JobShares shares;
  shares.set_job(number(id()));
  shares.set_ended(has_ended(status()));
  if (shares.ended()) return shares;
  shares.set_ungranted(status().held() ? 0 : ungranted_.size());
  *shares.mutable_granted() = record_.granted();
  shares.set_mean_micros(status().mean_micros());
  *shares.mutable_terms() = terms();
  shares.set_round(record_.round().number());
  const record::Urgency& urgency = record_.urgency();
  shares.set_overtaking(std::min(urgency.overtaking(), shares.ungranted()));
  if (urgency.has_soonest_due() && shares.ungranted() > 0) {
    shares.set_soonest_due(urgency.soonest_due());
  }
  return shares;
}

const wire::JobSpec& JobBook::outline() {
  if (!outline_) {
    outline_ = books_.records.get<wire::JobSpec>(Key(Table::specs, id()));
    if (!status().has_deadline()) outline_->clear_deadline();  // a retry has dropped it
  }
  return *outline_;
}

RangeSet& JobBook::grant(const std::string& dispatcher) {
  const auto [grant, unread] = grants_.try_emplace(dispatcher);
  if (unread && record_.granted().contains(dispatcher)) {
    grant->second = books_.records.get_tasks(Key(Table::grants, id(), dispatcher));
  }
  return grant->second;
}

std::vector<std::string> JobBook::holders() const {
  std::vector<std::string> names;
  for (const auto& [dispatcher, count] : record_.granted()) names.push_back(dispatcher);
  return names;
}

RangeSet JobBook::take_granted(const std::string& dispatcher, const RangeSet& tasks) {
  return grant(dispatcher).take(tasks);
}

RangeSet JobBook::take_open(const std::string& dispatcher, const RangeSet& tasks) {
  RangeSet taken = take_granted(dispatcher, tasks);
  if (taken.size() == tasks.size()) return taken;
  taken.add(ungranted_.take(tasks));
  for (const std::string& other : holders()) {
    if (taken.size() < tasks.size()) taken.add(take_granted(other, tasks));
  }
  return taken;
}

RangeSet JobBook::unfinished(const RangeSet& tasks) {
  RangeSet found = tasks & ungranted_;
  for (const std::string& holder : holders()) found.add(tasks & grant(holder));
  return found;
}

bool JobBook::is_open(const std::string& dispatcher, TaskIndex task) {
  const auto holds = [&](const std::string& holder) { return grant(holder).contains(task); };
  return holds(dispatcher) || ungranted_.contains(task) || std::ranges::any_of(holders(), holds);
}

void JobBook::count(const wire::Result& result) {
  if (result.failure().empty()) {
    status().set_succeeded(status().succeeded() + 1);
  } else {
    status().set_failed(status().failed() + 1);
    if (!changes_.first_failure) changes_.first_failure = result;
  }
  if (record_.terms().group().diagnostic()) diagnostics::on_result(books_, *this, result);
  if (result.cause() == wire::Result::EXPIRED && !result.failure().empty()) {
    return status().set_expired(status().expired() + 1);
  }
  status().set_peak_memory_bytes(
      std::max(status().peak_memory_bytes(), result.peak_memory_bytes()));
  // A running mean that follows the last thousand or so, for jobs whose tasks change.
  constexpr double longest_micros = 1e13;
  const double micros = std::min(static_cast<double>(result.micros()), longest_micros);
  const double samples = static_cast<double>(
      std::min<std::uint64_t>(tasks_finished(status()) - status().expired(), 1000));
  record_.set_mean_micros(record_.mean_micros() + (micros - record_.mean_micros()) / samples);
  status().set_mean_micros(static_cast<std::uint64_t>(record_.mean_micros()) + 1);
}

void JobBook::end_early(wire::JobStatus::Ending ending) {
  if (has_ended(status())) return;
  record_.set_was_open(status().state() == wire::JobStatus::OPEN);
  status().set_state(wire::JobStatus::CANCELLED);
  status().set_ending(ending);
  for (const std::string& dispatcher : holders()) give_back(std::exchange(grant(dispatcher), {}));
}

void JobBook::save() {
  for (const auto& [dispatcher, tasks] : grants_) {
    const Key key(Table::grants, id(), dispatcher);
    if (!tasks.empty()) {
      books_.records.put(key, to_wire(tasks));
      (*record_.mutable_granted())[dispatcher] = tasks.size();
    } else if (record_.mutable_granted()->erase(dispatcher) > 0) {
      books_.records.erase(key);
    }
  }
  *record_.mutable_ungranted() = to_wire(ungranted_);
  if (status().state() == wire::JobStatus::CLOSED && !status().held() &&
      tasks_finished(status()) == status().tasks()) {
    status().set_state(wire::JobStatus::FINISHED);
  }
  const bool ended = has_ended(status());
  if (ended) {
    books_.records.erase(Key(Table::live_jobs, id()));
    status().clear_held_by();
    status().clear_over_quota();
  }
  const Changes changes = std::exchange(changes_, {ended});
  job_events::tell_of_changes(books_, *this, changes);
  if (ended && !changes.had_ended && record_.terms().group().diagnostic())
    diagnostics::on_end(books_, *this);
  if (ended && status().group()) groups::note_end(books_, *this);
  books_.records.put(Key(Table::jobs, id()), record_);
  books_.changed_jobs.insert(id());
}

}  // namespace p2hp::datapool
