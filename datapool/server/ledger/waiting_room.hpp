#pragma once

#include <list>
#include <map>
#include <set>
#include <vector>

#include "datapool/server/ledger/handlers.hpp"
#include "fdtp/messages/core.hpp"

namespace p2hp::datapool {

/// The requests that cannot be answered yet, until they are to be run again.
class WaitingRoom {
 public:
  struct Request {
    Link from;
    wire::Message message;
    Instant waits_until = never;  // of an enclosed one, from its first wait on
    std::function<bool(const Books&)> wait_is_over{};
  };

  /// Both throw if too many wait on its link.
  void add_for_job(JobId job, Request&& request);
  void add_enclosed(Instant now, Wait wait, Request&& request);

  std::vector<Request> take_for_jobs(const std::set<JobId>& changed);
  /// Those whose wait is over, or has reached its limit.
  std::vector<Request> take_enclosed(Instant now, const Books& books);

  /// The first limit of a wait.
  Instant due() const;

  /// Those on which a request has ever waited.
  std::set<LinkId> links() const;
  void forget(LinkId link);

 private:
  void count(LinkId link);

  std::multimap<JobId, Request> by_job_;
  std::list<Request> enclosed_;
  std::map<LinkId, std::size_t> counts_;
};

}  // namespace p2hp::datapool
