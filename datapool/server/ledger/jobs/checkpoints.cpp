#include "datapool/server/ledger/jobs/checkpoints.hpp"

#include "datapool/server/ledger/files/references.hpp"
#include "fdtp/schema/task.hpp"

namespace p2hp::datapool::checkpoints {

void store(Books& books, JobBook& job, const std::string& dispatcher,
           const wire::Checkpoint& checkpoint) {
  const references::Account workers{job.status().owner(), job.id()};
  const TaskIndex task = checkpoint.index();
  const std::vector<Blob> blobs = blobs_in(checkpoint);
  if (!job.is_open(dispatcher, task) || !references::are_usable(books, workers, blobs)) return;
  drop(books, workers.owner, job.id(), task);
  for (const Blob& blob : blobs) references::add_for_checkpoint(books, workers, task, blob.digest);
  books.records.put(Key(Table::checkpoints, job.id(), task), checkpoint);
  job.record().set_has_checkpoints(true);
}

void drop(Books& books, const std::string& owner, JobId job, TaskIndex task) {
  const Key key(Table::checkpoints, job, task);
  const auto checkpoint = books.records.get<wire::Checkpoint>(key);
  if (!checkpoint) return;
  for (const Blob& blob : blobs_in(*checkpoint)) {
    references::drop_for_checkpoint(books, {owner, job}, task, blob.digest);
  }
  books.records.erase(key);
}

Finder::Finder(Books& books, const JobBook& job)
    : books_(books), job_(job.id()), exhausted_(!job.record().has_checkpoints()) {}

void Finder::add_to(wire::Task& task) {
  if (!exhausted_ && (!next_ || next_->index() < task.index())) {
    next_.reset();
    books_.records.scan<wire::Checkpoint>(Key(Table::checkpoints, job_),
                                          Key(Table::checkpoints, job_, task.index()),
                                          [this](std::string_view, wire::Checkpoint&& found) {
                                            next_ = std::move(found);
                                            return false;
                                          });
    exhausted_ = !next_;
  }
  if (next_ && next_->index() == task.index()) *task.mutable_checkpoint() = *next_;
}

}  // namespace p2hp::datapool::checkpoints
