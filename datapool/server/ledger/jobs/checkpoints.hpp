#pragma once

#include "datapool/server/ledger/jobs/job_book.hpp"

/// The latest checkpoint of each task that has no result.
namespace p2hp::datapool::checkpoints {

/// Passes over one whose files are not all here, or whose task has a result.
void store(Books& books, JobBook& job, const std::string& dispatcher,
           const wire::Checkpoint& checkpoint);

void drop(Books& books, const std::string& owner, JobId job, TaskIndex task);

/// Gives tasks their checkpoints, with one look-up for each that there is. They must ascend.
class Finder {
 public:
  Finder(Books& books, const JobBook& job);
  void add_to(wire::Task& task);

 private:
  Books& books_;
  JobId job_;
  bool exhausted_;
  std::optional<wire::Checkpoint> next_;
};

}  // namespace p2hp::datapool::checkpoints
