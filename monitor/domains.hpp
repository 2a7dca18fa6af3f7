#pragma once

#include <map>
#include <string>

#include "fdtp/messages/core.hpp"
#include "monitor/grant_plan.hpp"

namespace p2hp::monitor {

/// What the leading monitor knows of one dispatcher.
struct Domain {
  LinkId link = LinkId::none;
  Instant absent_since{};
  Epoch epoch = Epoch::none;
  std::uint64_t enrolment = 0;  // the call that will bring its new epoch
  wire::Endpoint endpoint;
  wire::Capacity capacity;
  unsigned placed = 0;  // workers sent to it since its last heartbeat

  bool takes_work() const { return link != LinkId::none && enrolment == 0; }
};

using Domains = std::map<std::string, Domain>;

/// The dispatcher that a worker is sent to. Throws if none takes work.
wire::Endpoint place_worker(Domains& domains, const wire::Place& request);

/// Of those that are connected.
wire::Capacity capacity_of(const Domains& domains);

/// Slots that seem stuck count only if there are no others: their tasks may yet be preempted.
Rooms rooms_of(const Domains& domains);

}  // namespace p2hp::monitor
