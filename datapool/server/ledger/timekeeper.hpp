#pragma once

#include <optional>

#include "datapool/server/ledger/books.hpp"
#include "fdtp/values/pool_clock.hpp"

namespace p2hp::datapool {

/// Keeps the pool's clock, and does what falls due by it or by the date: hard deadlines expire, and
/// quotas are renewed.
class Timekeeper {
 public:
  Timekeeper(Books& books, const std::optional<PoolClock>& clock) : books_(books), clock_(clock) {}

  /// From the first batch on.
  const std::optional<PoolClock>& clock() const { return clock_; }

  /// These come in the transaction of each batch, the first two before its requests.
  void read_clock(Instant now);
  void renew_quotas(Instant now);
  void ring_alarms(Instant now, bool disk_full);

  Instant due() const;

  /// For a batch that may not have been written.
  void doubt() { alarms_are_set_ = false; }

 private:
  Books& books_;
  std::optional<PoolClock> clock_;
  std::optional<std::int64_t> clock_lead_;  // as stored
  bool alarms_are_set_ = false;
  Instant no_alarm_before_{};
  std::chrono::sys_days day_of_quotas_{};
  Instant midnight_ = never;
};

}  // namespace p2hp::datapool
