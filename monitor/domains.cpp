#include "monitor/domains.hpp"

#include <algorithm>

namespace p2hp::monitor {

wire::Endpoint place_worker(Domains& domains, const wire::Place& request) {
  const auto rank = [&](const auto& entry) {
    const auto& [name, domain] = entry;
    return std::tuple(!domain.takes_work(), name == request.unreachable(),
                      name != request.preferred(), domain.capacity.workers() + domain.placed);
  };
  const auto best = std::ranges::min_element(domains, {}, rank);
  if (best == domains.end() || !best->second.takes_work()) {
    throw Error(ErrorCode::unavailable, "the pool has no dispatcher at the moment");
  }
  ++best->second.placed;
  return best->second.endpoint;
}

wire::Capacity capacity_of(const Domains& domains) {
  wire::Capacity total;
  for (const auto& [name, domain] : domains) {
    if (domain.link == LinkId::none) continue;
    total.set_workers(total.workers() + domain.capacity.workers());
    total.set_slots(total.slots() + domain.capacity.slots());
  }
  return total;
}

Rooms rooms_of(const Domains& domains) {
  const bool has_sound_slots = std::ranges::any_of(domains, [](const auto& entry) {
    const wire::Capacity& said = entry.second.capacity;
    return entry.second.takes_work() && said.slots() > said.overdue_slots();
  });
  Rooms rooms;
  for (const auto& [name, domain] : domains) {
    if (!domain.takes_work()) continue;
    const wire::Capacity& said = domain.capacity;
    const unsigned stuck = has_sound_slots ? std::min(said.slots(), said.overdue_slots()) : 0;
    rooms[name] = {said.slots() - stuck, &said.places()};
  }
  return rooms;
}

}  // namespace p2hp::monitor
