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

  /// The workers that may give wrong results.
  std::set<std::string> liars;

  /// The ledger, with the auditor listening.
  std::shared_ptr<Core> watch(std::shared_ptr<Core> ledger);

  /// Every task is in exactly one place, and all that was acknowledged is there, unchanged.
  void check_store(datapool::Books& books, const std::list<JobStory>& stories) const;

  /// The user has read one result for each task, which is right unless a liar's word was enough.
  void check_results(const JobStory& story) const;

  /// No honest PC is excluded, no excluded PC's lie stands, and credit is for recorded successes.
  void check_trust(datapool::Books& books, const std::list<JobStory>& stories,
                   const wire::Credits& credits) const;

  std::uint64_t stale_writes_refused() const { return stale_writes_refused_; }

 private:
  class Watched;

  struct Request {
    std::string sender;
    wire::Message message;
  };

  /// Successes that were sent to be recorded, whether or not they were.
  struct Offer {
    RangeSet tasks;
    RangeSet lies;
  };
  using Offers = std::map<std::set<std::string>, Offer>;  // by their authors

  void note_offers(const wire::Commit& commit);
  bool was_run_by_liar(const JobStory& story, TaskIndex index) const;
  void on_request(const Link& from, wire::Message& message);
  void on_answer(LinkId link, const wire::Message& answer);
  void check_job(datapool::Books& books, const JobStory& story) const;

  std::map<std::pair<LinkId, std::uint64_t>, Request> requests_;
  std::map<std::string, std::uint64_t> epochs_;
  std::set<std::uint64_t> fenced_;
  std::uint64_t lease_ = 0;
  std::map<JobId, RangeSet> committed_;
  std::map<JobId, Offers> offers_;
  std::uint64_t stale_writes_refused_ = 0;
};

}  // namespace p2hp::simulation
