#include "worker/core/peeks.hpp"

namespace p2hp::worker {

bool Peeks::begin(wire::Peek request, std::uint64_t call) {
  const std::optional<std::size_t> slot = slots_.slot_running(request.job(), request.index());
  if (!slot) return false;
  const std::uint64_t attempt = attempts_[call] = slots_[*slot].attempt;
  if (request.attempt() != attempt) {
    request.clear_output_offset();
    request.clear_error_offset();
  }
  pc_.peek(*slot, std::move(request), call);
  return true;
}

/// If the slot has moved on meanwhile, the bytes may be another task's.
bool Peeks::on_peeked(std::size_t slot, std::uint64_t call, wire::Peeked& answer) {
  const auto peek = attempts_.extract(call);
  if (peek.empty()) return false;
  answer.set_attempt(peek.mapped());
  if (slots_[slot].width == 0 || slots_[slot].attempt != peek.mapped()) answer.Clear();
  return true;
}

}  // namespace p2hp::worker
