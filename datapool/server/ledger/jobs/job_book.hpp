#pragma once

#include <map>
#include <optional>

#include "datapool/server/ledger/books.hpp"
#include "fdtp/schema/scheduling.pb.h"
#include "fdtp/values/range_set.hpp"

namespace p2hp::datapool {

/// One job's record and grants, read for one request. A task without a result is always in
/// exactly one place, so tasks only ever move by `take_*` and `give_*`.
class JobBook {
 public:
  /// Since it was read or last saved.
  struct Changes {
    bool had_ended = false;
    std::optional<wire::Result> first_failure{};
  };

  static std::optional<JobBook> find(Books& books, JobId job);

  /// Empty also if the job has ended.
  static std::optional<JobBook> find_live(Books& books, JobId job);

  /// Throws unless the job exists and is the user's; the pool's owner may open any.
  static JobBook open(Books& books, JobId job, const Peer& user);

  /// Throws unless the job has not ended, and the sender is a worker that was given it.
  static JobBook open_by_ticket(Books& books, JobId job, const Peer& sender,
                                const std::string& ticket);

  static std::vector<JobId> live_jobs(Books& books);

  JobBook(Books& books, record::Job record);

  JobId id() const { return JobId{record_.status().id()}; }
  const record::Job& record() const { return record_; }
  record::Job& record() { return record_; }
  const wire::JobStatus& status() const { return record_.status(); }
  wire::JobStatus& status() { return *record_.mutable_status(); }
  /// The status as it is sent.
  wire::JobStatus report() const;
  wire::JobTerms terms() const;
  wire::JobShares shares() const;
  /// Without its files.
  const wire::JobSpec& outline();
  const RangeSet& grant_of(const std::string& dispatcher) { return grant(dispatcher); }

  RangeSet take_ungranted(std::uint64_t count) { return ungranted_.take_lowest(count); }
  const RangeSet& ungranted() const { return ungranted_; }
  RangeSet take_ungranted(const RangeSet& tasks) { return ungranted_.take(tasks); }
  RangeSet take_granted(const std::string& dispatcher, const RangeSet& tasks);

  /// Takes those of the tasks that have no result, wherever they are. It looks at the dispatcher's
  /// grant first, where they nearly always are.
  RangeSet take_open(const std::string& dispatcher, const RangeSet& tasks);

  /// Those of the tasks that have no result.
  RangeSet unfinished(const RangeSet& tasks);
  /// Whether the task has no result, likewise.
  bool is_open(const std::string& dispatcher, TaskIndex task);
  void give_back(const RangeSet& tasks) { ungranted_.add(tasks); }
  void give_to(const std::string& dispatcher, const RangeSet& tasks) {
    grant(dispatcher).add(tasks);
  }

  /// Counts the result of a task that was taken.
  void count(const wire::Result& result);

  void end_early(wire::JobStatus::Ending ending);

  /// Writes the changes, and the events that tell of them. A closed job whose tasks all have
  /// results becomes finished.
  void save();

 private:
  RangeSet& grant(const std::string& dispatcher);
  std::vector<std::string> holders() const;

  Books& books_;
  record::Job record_;
  RangeSet ungranted_;
  Changes changes_;
  std::optional<wire::JobSpec> outline_;
  std::map<std::string, RangeSet> grants_;  // those that have been read
};

}  // namespace p2hp::datapool
