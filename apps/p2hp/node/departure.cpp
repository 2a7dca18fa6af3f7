#include "apps/p2hp/node/departure.hpp"

#include <algorithm>
#include <csignal>

namespace p2hp::cli {
namespace {

/// A node that is told to stop waits so long for its tasks' last checkpoints to be reported and its
/// part of the table handed on, and then a moment for the commit, which may be its own work.
constexpr Duration longest_leave = 3s;
constexpr Duration commit_time = 200ms;

}  // namespace

Departure::Departure(EventLoop& loop) : loop_(loop) {
  loop.on_signals({SIGINT, SIGTERM}, [this] { begin(); });
}

void Departure::wait_for(worker::Service* worker, TableHost* table) {
  worker_ = worker;
  table_ = table;
}

void Departure::begin() {
  if (has_begun()) return loop_.stop();
  if (worker_ != nullptr && !worker_->leave()) worker_ = nullptr;
  if (table_ != nullptr && !table_->leave()) table_ = nullptr;
  limit_ = Clock::now() + longest_leave;
  look();
}

void Departure::look() {
  const Instant now = Clock::now();
  if ((table_ == nullptr || table_->has_left()) && (worker_ == nullptr || worker_->has_left())) {
    limit_ = std::min(limit_, worker_ == nullptr ? now : now + commit_time);
  }
  if (now >= limit_) return loop_.stop();
  timer_.ring_by(now + 10ms);
}

}  // namespace p2hp::cli
