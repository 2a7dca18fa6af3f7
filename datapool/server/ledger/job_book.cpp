#include "datapool/server/ledger/job_book.hpp"

#include <fmt/format.h>

#include <algorithm>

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
  if (book && (user.role == wire::OWNER || book->status().owner() == user.name)) {
    return std::move(*book);
  }
  throw Error(ErrorCode::not_found,
              fmt::format("there is no job {}; `p2hp jobs` lists yours", number(job)));
}

std::vector<JobId> JobBook::live_jobs(Books& books) {
  std::vector<JobId> jobs;
  for (const std::string& key : books.records.keys(Key(Table::live_jobs)))
    jobs.push_back(job_in(key));
  return jobs;
}

JobBook::JobBook(Books& books, record::Job record)
    : books_(books), record_(std::move(record)), ungranted_(from_wire(record_.ungranted())) {}

wire::JobShares JobBook::shares() const {
  wire::JobShares shares;
  shares.set_job(number(id()));
  shares.set_ended(has_ended(status()));
  shares.set_ungranted(ungranted_.size());
  *shares.mutable_granted() = record_.granted();
  if (results_recorded(status()) > 0) {
    shares.set_mean_micros(static_cast<std::uint64_t>(record_.mean_micros()) + 1);
  }
  return shares;
}

RangeSet& JobBook::grant(const std::string& dispatcher) {
  const auto [grant, unread] = grants_.try_emplace(dispatcher);
  if (unread && record_.granted().contains(dispatcher)) {
    const auto stored = books_.records.get<wire::Ranges>(Key(Table::grants, id(), dispatcher));
    grant->second = from_wire(stored.value_or(wire::Ranges()));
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

void JobBook::count(const wire::Result& result) {
  if (result.failure().empty()) {
    status().set_succeeded(status().succeeded() + 1);
  } else {
    status().set_failed(status().failed() + 1);
  }
  // A running mean that follows the last thousand or so, for jobs whose tasks change.
  constexpr double longest_micros = 1e13;
  const double micros = std::min(static_cast<double>(result.micros()), longest_micros);
  const double samples =
      static_cast<double>(std::min<std::uint64_t>(results_recorded(status()), 1000));
  record_.set_mean_micros(record_.mean_micros() + (micros - record_.mean_micros()) / samples);
}

void JobBook::cancel() {
  if (has_ended(status())) return;
  status().set_state(wire::JobStatus::CANCELLED);
  ungranted_ = {};
  for (const std::string& dispatcher : holders()) grants_[dispatcher] = {};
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
  if (status().state() == wire::JobStatus::CLOSED &&
      results_recorded(status()) == status().tasks()) {
    status().set_state(wire::JobStatus::FINISHED);
  }
  if (has_ended(status())) books_.records.erase(Key(Table::live_jobs, id()));
  books_.records.put(Key(Table::jobs, id()), record_);
  books_.changed_jobs.insert(id());
}

}  // namespace p2hp::datapool
