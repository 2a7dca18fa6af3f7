#include "monitor/inquiry.hpp"

#include "fdtp/schema/explanation.hpp"

namespace p2hp::monitor {
namespace {

void merge(wire::Explanation& whole, const wire::Explanation& part) {
  whole.set_workers(whole.workers() + part.workers());
  whole.set_fit_workers(whole.fit_workers() + part.fit_workers());
  whole.set_undecided_workers(whole.undecided_workers() + part.undecided_workers());
  whole.set_places(whole.places() + part.places());
  whole.set_running(whole.running() + part.running());
  for (const auto& obstacle : part.obstacles()) add_obstacle(whole, obstacle);
  for (const wire::RunningTask& task : part.tasks()) add_running(whole, task);
  for (const auto& pc : part.set_aside()) {
    if (whole.set_aside_size() < most_explained) *whole.add_set_aside() = pc;
  }
}

}  // namespace

Inquiry::Inquiry(Instant now, LinkId asker, wire::Message answer, std::set<LinkId> sources,
                 std::uint64_t attempt)
    : deadline_(now + heartbeat_interval),
      asker_(asker),
      answer_(std::move(answer)),
      awaited_(std::move(sources)),
      attempt_(attempt) {}

void Inquiry::add(LinkId source, wire::Message&& part) {
  if (part.body_case() != answer_.body_case() || awaited_.erase(source) == 0) return;
  if (part.has_explanation()) return merge(*answer_.mutable_explanation(), part.explanation());
  if (part.has_peeked()) {
    const std::uint64_t attempt = part.peeked().attempt();
    if (attempt == 0 || (answer_.peeked().attempt() != 0 && attempt != attempt_)) return;
    *answer_.mutable_peeked() = std::move(*part.mutable_peeked());
    if (attempt_ == 0 || attempt == attempt_) awaited_.clear();
    return;
  }
  for (wire::WorkerStatus& worker : *part.mutable_worker_list()->mutable_workers()) {
    wire::WorkerStatus& known = workers_[worker.name()];
    if (known.domain().empty()) known = std::move(worker);
  }
}

bool Inquiry::answer_if_due(Instant now, Outbox& out) {
  if (!awaited_.empty() && now < deadline_) return false;
  for (auto& [name, worker] : workers_) {
    *answer_.mutable_worker_list()->add_workers() = std::move(worker);
  }
  out.send(asker_, std::move(answer_));
  return true;
}

}  // namespace p2hp::monitor
