#include "datapool/server/ledger/jobs/inputs.hpp"

#include <fmt/format.h>

#include "datapool/server/ledger/files/references.hpp"
#include "datapool/server/ledger/jobs/chains.hpp"
#include "datapool/server/ledger/jobs/checkpoints.hpp"
#include "datapool/server/ledger/jobs/deadlines.hpp"
#include "fdtp/schema/task.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool::inputs {
namespace {

/// Whoever wants one task's input has the whole row read, and commands finish one by one.
constexpr std::size_t subtask_row_bytes = 64 * limits::kibibyte;
constexpr std::size_t command_row_bytes = 8 * limits::kibibyte;

/// Throws unless the job can grow to so many tasks.
void require_place(Books& books, const JobBook& job, std::uint64_t tasks) {
  const wire::JobStatus& status = job.status();
  if (status.state() == wire::JobStatus::CANCELLED) {
    const char* how = status.ending() == wire::JobStatus::DEADLINE_PASSED  ? "is past its deadline"
                      : status.ending() == wire::JobStatus::ENOUGH_RESULTS ? "has enough results"
                                                                           : "was cancelled";
    throw Error(ErrorCode::failed, fmt::format("job {} {}", status.id(), how));
  }
  if (status.state() != wire::JobStatus::OPEN || job.record().filled_by_feed()) {
    throw Error(ErrorCode::invalid,
                fmt::format("job {} is closed and takes no more tasks", status.id()));
  }
  const std::uint64_t most = status.warm() ? limits::tasks_per_job : limits::listed_tasks;
  if (tasks > most) {
    throw Error(ErrorCode::invalid, fmt::format("such a job has at most {} tasks", most));
  }
  books.require_room();
}

/// Those that the job lacks, checked and with their blobs referred to.
std::vector<wire::Task> new_tasks(Books& books, const JobBook& job, wire::AddTasks& request) {
  const TaskIndex first = job.status().tasks();
  std::vector<wire::Task> tasks;
  tasks.reserve(request.tasks_size());
  for (wire::Task& task : *request.mutable_tasks()) {
    if (task.index() < first && tasks.empty()) continue;
    if (tasks.empty()) require_place(books, job, request.tasks().rbegin()->index() + 1);
    if (task.index() != first + tasks.size()) {
      throw Error(ErrorCode::invalid,
                  fmt::format("job {} has {} tasks, so task {} cannot be next", number(job.id()),
                              first + tasks.size(), task.index()));
    }
    task.clear_checkpoint();
    check_task(task);
    for (const Blob& blob : blobs_in(task)) {
      references::add_for_job(books, {job.status().owner()}, job.id(), blob);
    }
    tasks.push_back(std::move(task));
  }
  return tasks;
}

void append_blank(Books& books, JobBook& job, std::uint64_t tasks) {
  require_place(books, job, tasks);
  if (!job.status().warm()) throw Error(ErrorCode::invalid, "a command's tasks need inputs");
  books.records.put(Key(Table::inputs, job.id(), tasks), record::InputRow());
  job.give_back({{job.status().tasks(), tasks}});
  job.status().set_tasks(tasks);
}

/// The row that holds the task, and the index after its last. An array is one blank row.
std::pair<record::InputRow, TaskIndex> row_of(Books& books, const JobBook& job, TaskIndex task) {
  std::pair<record::InputRow, TaskIndex> found{{}, job.status().tasks()};
  books.records.scan<record::InputRow>(Key(Table::inputs, job.id()),
                                       Key(Table::inputs, job.id(), task + 1),
                                       [&](std::string_view end, record::InputRow&& row) {
                                         found = {std::move(row), read_big_endian<8>(end)};
                                         return false;
                                       });
  return found;
}

}  // namespace

void add(Books& books, const Peer& user, wire::AddTasks&& request) {
  JobBook job = JobBook::open(books, JobId{request.job()}, user);
  append(books, job, new_tasks(books, job, request));
  if (request.fill_to() > job.status().tasks()) append_blank(books, job, request.fill_to());
  if (request.close() && !job.record().filled_by_feed()) {
    if (job.status().state() == wire::JobStatus::OPEN) {
      job.status().set_state(wire::JobStatus::CLOSED);
    }
    job.record().set_was_open(false);
  }
  chains::save(books, job);
}

void append(Books& books, JobBook& job, std::vector<wire::Task> tasks) {
  if (tasks.empty()) return;
  job.give_back({{tasks.front().index(), tasks.back().index() + 1}});
  job.status().set_tasks(tasks.back().index() + 1);
  deadlines::note(books, job, tasks);
  const std::size_t full = job.status().warm() ? subtask_row_bytes : command_row_bytes;
  record::InputRow row;
  std::size_t bytes = 0;
  for (wire::Task& task : tasks) {
    const TaskIndex end = task.index() + 1;
    bytes += weight(task);
    *row.add_tasks() = std::move(task);
    if (bytes < full && end < job.status().tasks()) continue;
    books.records.put(Key(Table::inputs, job.id(), end), row);
    row.Clear();
    bytes = 0;
  }
}

wire::Inputs read(Books& books, const JobBook& job, const RangeSet& wanted) {
  wire::Inputs inputs;
  inputs.set_job(number(job.id()));
  RangeSet missing = wanted & RangeSet{{0, job.status().tasks()}};
  checkpoints::Finder checkpoints(books, job);
  std::size_t bytes = 0;
  const auto take = [&](wire::Task&& task) {
    missing.remove(task.index());
    if (task.has_deadline() && task.deadline().due() < job.record().round().clock()) {
      task.mutable_deadline()->set_hard(false);
    }
    checkpoints.add_to(task);
    bytes += weight(task);
    *inputs.add_tasks() = std::move(task);
  };
  while (!missing.empty() && bytes < limits::batch_bytes) {
    auto [row, end] = row_of(books, job, missing.lowest());
    for (wire::Task& task : *row.mutable_tasks()) {
      if (bytes < limits::batch_bytes && missing.contains(task.index())) take(std::move(task));
    }
    while (bytes < limits::batch_bytes && !missing.empty() && missing.lowest() < end) {
      wire::Task blank;
      blank.set_index(missing.lowest());
      take(std::move(blank));
    }
  }
  return inputs;
}

void for_each(Books& books, const JobBook& job, RangeSet wanted,
              const std::function<void(wire::Task&&)>& visit) {
  while (!wanted.empty()) {
    wire::Inputs batch = read(books, job, wanted);
    if (batch.tasks().empty()) return;
    wanted.remove(Range{0, batch.tasks().rbegin()->index() + 1});
    for (wire::Task& task : *batch.mutable_tasks()) visit(std::move(task));
  }
}

}  // namespace p2hp::datapool::inputs
