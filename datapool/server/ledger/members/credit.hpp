#pragma once

#include "datapool/server/ledger/jobs/job_book.hpp"

/// How much accepted work each worker has done, and each user has had done.
namespace p2hp::datapool::credit {

std::uint64_t core_micros_of(const JobBook& job, const wire::Result& result);

/// Follows the authors of one batch of results. `position` is a result's place in the batch.
class Earnings {
 public:
  Earnings(Books& books, JobBook& job, const wire::JobResults& batch);

  bool is_by_excluded(int position) const;

  /// Whether each of its authors is a trusted worker, or a PC of the job's own user.
  bool is_from_trusted(int position) const;

  /// For a result that is being recorded. Returns its author if it is an unchecked success of a
  /// worker that is not trusted.
  const std::string* add(int position, const wire::Result& result);

  void pay();

 private:
  struct Run {
    const wire::Authors* authors;
    bool excluded = false;
    bool trusted = false;
    bool from_trusted = false;
    record::Tally earned{};
  };

  Books& books_;
  JobBook& job_;
  std::map<int, Run> runs_;  // by the position after each
};

/// For results that are withdrawn.
void take_back(Books& books, const std::string& worker, const std::string& user,
               std::uint64_t tasks, std::uint64_t core_micros);

void forget_trust(Books& books, const std::string& worker);

/// For a worker that the pool forgets. All such of one volunteer are then listed as one.
void pass_to_volunteer(Books& books, const std::string& worker, const std::string& volunteer);

wire::Credits report(Books& books, const Peer& asker);

}  // namespace p2hp::datapool::credit
