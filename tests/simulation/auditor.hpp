#pragma once

#include <list>
#include <map>
#include <set>

#include "datapool/server/ledger/books.hpp"
#include "fdtp/messages/core.hpp"
#include "tests/simulation/workload.hpp"

namespace p2hp::simulation {

/// Reads all that the ledger is asked and answers, and holds it to its promises. Each check throws
/// `Violation`.
class Auditor {
 public:
  /// A planted fault: whatever epoch a dispatcher presents is taken for its current one.
  bool forgives_stale_epochs = false;

  /// The ledger, with the auditor listening.
  std::shared_ptr<Core> watch(std::shared_ptr<Core> ledger);

  /// Every task is in exactly one place, and all that was acknowledged is there, unchanged.
  void check_store(datapool::Books& books, const std::list<JobStory>& stories) const;

  /// The user has read one right result for each task.
  static void check_results(const JobStory& story);

  std::uint64_t stale_writes_refused() const { return stale_writes_refused_; }

 private:
  class Watched;

  struct Request {
    std::string sender;
    wire::Message message;
  };

  void on_request(const Link& from, wire::Message& message);
  void on_answer(LinkId link, const wire::Message& answer);
  void check_job(datapool::Books& books, const JobStory& story) const;

  std::map<std::pair<LinkId, std::uint64_t>, Request> requests_;
  std::map<std::string, std::uint64_t> epochs_;
  std::set<std::uint64_t> fenced_;
  std::uint64_t lease_ = 0;
  std::map<JobId, RangeSet> committed_;
  std::uint64_t stale_writes_refused_ = 0;
};

}  // namespace p2hp::simulation
