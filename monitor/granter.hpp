#pragma once

#include "fdtp/messages/uplink.hpp"
#include "monitor/domains.hpp"

namespace p2hp::monitor {

/// Decides when grants and recalls are planned, and sends them. What they are is up to
/// grant_plan.hpp.
class Granter {
 public:
  Granter(Backlog& jobs, const Domains& domains, Uplink& datapool)
      : jobs_(jobs), domains_(domains), datapool_(datapool) {}

  void on_jobs_changed() { grants_due_ = true; }
  void on_rooms_changed() { rooms_changed_ = true; }
  void on_registration(Instant now, const wire::Capacity& capacity);
  void on_fenced() { ++fenced_in_lull_; }
  void on_grants_made();
  void on_lease_lost() { granting_ = false; }

  /// It sends nothing without a lease. Returns when to call it again at the latest.
  Instant advance(Instant now, Epoch lease, Outbox& out);

 private:
  Instant recall(Instant now, Outbox& out);
  std::ptrdiff_t tens_of_domains() const { return std::ssize(domains_) / 10; }

  Backlog& jobs_;
  const Domains& domains_;
  Uplink& datapool_;
  bool granting_ = false;  // one round at a time, so each is planned on the outcome of the last
  bool rooms_changed_ = false;
  bool grants_due_ = false;  // something has changed since they were last planned
  bool recalls_due_ = false;
  Instant next_plan_{};
  Instant next_recall_{};
  Instant next_notice_{};
  unsigned fenced_in_lull_ = 0;  // dispatchers fenced since any domain last had a slot
  Instant next_grant_{};
};

}  // namespace p2hp::monitor
