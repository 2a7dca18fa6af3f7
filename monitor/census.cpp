#include "monitor/census.hpp"

namespace p2hp::monitor {

Census::Census(Instant now, LinkId asker, std::uint64_t call, std::set<LinkId> sources)
    : deadline_(now + heartbeat_interval),
      asker_(asker),
      call_(call),
      awaited_(std::move(sources)) {}

void Census::add(LinkId source, wire::WorkerList&& workers) {
  if (awaited_.erase(source) == 0) return;
  for (wire::WorkerStatus& worker : *workers.mutable_workers()) {
    wire::WorkerStatus& known = workers_[worker.name()];
    if (known.domain().empty()) known = std::move(worker);
  }
}

bool Census::answer_if_due(Instant now, Outbox& out) {
  if (!awaited_.empty() && now < deadline_) return false;
  wire::WorkerList list;
  for (auto& [name, worker] : workers_) *list.add_workers() = std::move(worker);
  out.send(asker_, wrap(std::move(list), call_));
  return true;
}

}  // namespace p2hp::monitor
