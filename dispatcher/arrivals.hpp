#pragma once

#include <map>
#include <set>
#include <string>

#include "dispatcher/domain.hpp"

namespace p2hp::dispatcher {

/// Workers that have asked to attach. Each waits until the Datapool has told what is needed to
/// judge the tasks that it brings.
class Arrivals {
 public:
  Arrivals(Roster& roster, Domain& domain) : roster_(roster), domain_(domain) {}

  /// Throws unless the message is the link's first `Attach`.
  void add(const Link& from, wire::Message&& message);
  void forget(LinkId link) { arrivals_.erase(link); }
  void dismiss_all(const Error& reason, Outbox& out);

  /// The job has been described, or has ended.
  void on_job_known(JobId job);

  /// Attaches those that need wait no longer.
  void admit(const std::set<std::string>& revoked_names, Outbox& out);

 private:
  struct Arrival {
    Link from;
    wire::Attach request;
    std::set<JobId> unknown_jobs;
  };

  bool must_wait(const Arrival& arrival) const;

  Roster& roster_;
  Domain& domain_;
  std::map<LinkId, Arrival> arrivals_;
};

}  // namespace p2hp::dispatcher
