#include "dispatcher/peeks.hpp"

#include "fdtp/values/limits.hpp"

namespace p2hp::dispatcher {

void Peeks::pass_on(Instant now, LinkId monitor, wire::Message&& request, LinkId worker,
                    Outbox& out) {
  if (worker == LinkId::none) return out.send(monitor, wrap(wire::Peeked(), request.call()));
  open_[++last_call_] = {monitor, request.call(), worker, now + heartbeat_interval};
  request.set_call(last_call_);
  out.send(worker, std::move(request));
}

void Peeks::on_answer(const Link& worker, wire::Message&& answer, Outbox& out) {
  wire::Peeked& peeked = *answer.mutable_peeked();
  if (std::max(peeked.output().size(), peeked.error().size()) > limits::peek_bytes) {
    throw Error(ErrorCode::protocol, "a task's live output came in too large a piece");
  }
  const auto open = open_.find(answer.call());
  if (open == open_.end() || open->second.worker != worker.id) return;
  peeked.set_worker(worker.peer.name);
  answer.set_call(open->second.call);
  out.send(open->second.monitor, std::move(answer));
  open_.erase(open);
}

Instant Peeks::expire(Instant now, Outbox& out) {
  for (auto open = open_.begin(); open != open_.end(); open = open_.erase(open)) {
    if (now < open->second.deadline) return open->second.deadline;
    out.send(open->second.monitor, wrap(wire::Peeked(), open->second.call));
  }
  return never;
}

}  // namespace p2hp::dispatcher
