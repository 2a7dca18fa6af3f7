#include "datapool/server/ledger/jobs/deadlines.hpp"

#include "datapool/server/ledger/jobs/chains.hpp"
#include "datapool/server/ledger/jobs/groups.hpp"
#include "datapool/server/ledger/jobs/inputs.hpp"
#include "datapool/server/ledger/jobs/results.hpp"
#include "fdtp/schema/task.hpp"

namespace p2hp::datapool::deadlines {
namespace {

/// Deadlines are rounded up to this, so that tasks which are submitted together share a record.
constexpr std::int64_t step_millis = 50;

/// For a result that was in time and is still on its way.
constexpr std::int64_t grace_millis = 250;

/// Other requests wait for each turn.
constexpr std::uint64_t expiries_per_turn = 50'000;
constexpr int jobs_per_turn = 100;

using ByDeadline = std::map<std::int64_t, RangeSet>;

struct Row {
  std::int64_t due;
  RangeSet tasks;
};

std::optional<Row> first_row(Books& books, Table table, JobId job) {
  std::optional<Row> first;
  const Key prefix(table, job);
  books.records.scan<wire::Ranges>(prefix, prefix, [&](std::string_view due, const auto& tasks) {
    first = {std::int64_t(read_big_endian<8>(due)), from_wire(tasks)};
    return false;
  });
  return first;
}

void write_row(Books& books, Table table, JobId job, const Row& row) {
  const Key key(table, job, std::uint64_t(row.due));
  if (row.tasks.empty()) return books.records.erase(key);
  books.records.put(key, to_wire(row.tasks));
}

void add_rows(Books& books, Table table, JobId job, const ByDeadline& rows) {
  for (const auto& [due, tasks] : rows) {
    Row row{due, books.records.get_tasks(Key(table, job, std::uint64_t(due)))};
    row.tasks.add(tasks);
    write_row(books, table, job, row);
  }
}

void forget_finished_dues(Books& books, JobBook& job) {
  for (std::optional<Row> row;
       (row = first_row(books, Table::dues, job.id())) && job.unfinished(row->tasks).empty();) {
    write_row(books, Table::dues, job.id(), {row->due, {}});
  }
}

void expire_tasks(Books& books, JobBook& job) {
  results::Recorder recorder(books, job);
  for (std::uint64_t left = expiries_per_turn; left > 0;) {
    std::optional<Row> row = first_row(books, Table::expiries, job.id());
    if (!row || row->due + grace_millis > books.clock) break;
    const RangeSet due = row->tasks.take_lowest(left);
    left -= due.size();
    write_row(books, Table::expiries, job.id(), *row);
    if (row->due - step_millis < job.record().round().clock()) continue;
    job.take_open("", due).for_each([&](TaskIndex task) { recorder.add(expired_result(task)); });
  }
  recorder.flush();
}

}  // namespace

void note(Books& books, JobBook& job, std::span<const wire::Task> tasks) {
  ByDeadline urgent;
  ByDeadline hard;
  for (const wire::Task& task : tasks) {
    if (!task.has_deadline()) continue;
    const std::int64_t due = (task.deadline().due() + step_millis - 1) / step_millis * step_millis;
    urgent[due].add(task.index());
    if (task.deadline().hard()) hard[due].add(task.index());
  }
  if (urgent.empty()) return;
  add_rows(books, Table::urgent, job.id(), urgent);
  add_rows(books, Table::dues, job.id(), urgent);
  add_rows(books, Table::expiries, job.id(), hard);
  if (!job.record().has_urgency())
    job.record().mutable_urgency()->set_latest_granted_due(INT64_MAX);
  record::Urgency& urgency = *job.record().mutable_urgency();
  for (const auto& [due, some] : urgent) {
    if (!urgency.has_soonest_due() || due < urgency.soonest_due()) urgency.set_soonest_due(due);
    if (job.record().granted().empty() || due >= urgency.latest_granted_due()) continue;
    urgency.set_overtaking(urgency.overtaking() + some.size());
  }
  if (!hard.empty()) books.alarms.set(job.id(), hard.begin()->first + grace_millis);
}

void give_back(Books& books, JobBook& job, const RangeSet& tasks) {
  job.give_back(tasks);
  if (!job.record().has_urgency()) return;
  std::vector<wire::Task> dated;
  inputs::for_each(books, job, tasks, [&](const wire::Task& task) {
    if (!task.has_deadline()) return;
    dated.emplace_back().set_index(task.index());
    *dated.back().mutable_deadline() = task.deadline();
  });
  // They must not count as overtaking, or they would be granted straight back.
  const std::uint64_t overtaking = job.record().urgency().overtaking();
  note(books, job, dated);
  job.record().mutable_urgency()->set_overtaking(overtaking);
}

RangeSet take_soonest(Books& books, JobBook& job, std::uint64_t count) {
  if (!job.record().has_urgency()) return job.take_ungranted(count);
  record::Urgency& urgency = *job.record().mutable_urgency();
  forget_finished_dues(books, job);
  if (job.record().granted().empty()) urgency.clear_latest_granted_due();
  RangeSet taken;
  std::optional<Row> row;
  while ((row = first_row(books, Table::urgent, job.id())) && taken.size() < count) {
    row->tasks = row->tasks & job.ungranted();
    const RangeSet some = job.take_ungranted(row->tasks.take_lowest(count - taken.size()));
    taken.add(some);
    write_row(books, Table::urgent, job.id(), *row);
    if (!some.empty())
      urgency.set_latest_granted_due(std::max(urgency.latest_granted_due(), row->due));
  }
  urgency.set_overtaking(row ? urgency.overtaking() - std::min(urgency.overtaking(), taken.size())
                             : 0);
  urgency.clear_soonest_due();
  if (row) urgency.set_soonest_due(row->due);
  const RangeSet undated = job.take_ungranted(count - taken.size());
  if (!undated.empty()) urgency.set_latest_granted_due(INT64_MAX);
  taken.add(undated);
  return taken;
}

wire::JobStatus report(Books& books, JobBook& job) {
  constexpr int most_listed = 100;
  int rows_left = 2000;
  wire::JobStatus status = job.report();
  if (!job.record().has_urgency() || has_ended(status)) return status;
  const RangeSet unfinished = job.unfinished({{0, status.tasks()}});
  const Key prefix(Table::dues, job.id());
  books.records.scan<wire::Ranges>(prefix, prefix, [&](std::string_view key, const auto& tasks) {
    const auto due = std::int64_t(read_big_endian<8>(key));
    const std::uint64_t count = (from_wire(tasks) & unfinished).size();
    if (count > 0 && due >= job.record().round().clock()) {
      status.add_tasks_due()->set_due(due);
      status.mutable_tasks_due()->rbegin()->set_tasks(count);
    }
    return --rows_left > 0 && status.tasks_due_size() < most_listed;
  });
  return status;
}

void set_alarm(Books& books, const JobBook& job) {
  if (has_ended(job.status())) return;
  const wire::Deadline& deadline = job.status().deadline();
  if (deadline.hard()) books.alarms.set(job.id(), deadline.due() + grace_millis);
  if (!job.record().has_urgency()) return;
  if (const std::optional<Row> row = first_row(books, Table::expiries, job.id())) {
    books.alarms.set(job.id(), row->due + grace_millis);
  }
}

void expire(Books& books) {
  std::set<JobId> attended;
  while (const std::optional<JobId> id = books.alarms.first_due(books.clock)) {
    if (attended.size() == jobs_per_turn || !attended.insert(*id).second) return;
    books.alarms.clear(*id);
    std::optional<JobBook> job = JobBook::find_live(books, *id);
    if (!job) {
      groups::remove_if_due(books, *id);
      continue;
    }
    const wire::Deadline& deadline = job->status().deadline();
    if (deadline.hard() && deadline.due() + grace_millis <= books.clock) {
      job->end_early(wire::JobStatus::DEADLINE_PASSED);
    } else {
      expire_tasks(books, *job);
    }
    chains::save(books, *job);
    set_alarm(books, *job);
  }
}

}  // namespace p2hp::datapool::deadlines
