#include "datapool/server/ledger/timekeeper.hpp"

#include "datapool/server/ledger/components/accounts.hpp"
#include "datapool/server/ledger/jobs/deadlines.hpp"
#include "datapool/server/ledger/jobs/groups.hpp"
#include "datapool/server/ledger/jobs/job_book.hpp"
#include "fdtp/messages/core.hpp"

namespace p2hp::datapool {

/// The pool's clock starts from the date, and then runs with this process's own. If the date jumps,
/// the difference is stored, so that a restart moves no deadline either.
void Timekeeper::read_clock(Instant now) {
  constexpr std::int64_t least_jump = 2000;
  const std::int64_t date = books_.seconds_since_1970() * 1000;
  if (!clock_lead_) clock_lead_ = books_.pool().clock_lead();
  if (!clock_) clock_.emplace(now, date + *clock_lead_);
  if (!std::exchange(alarms_are_set_, true)) {
    groups::set_alarms(books_);
    for (const JobId job : JobBook::live_jobs(books_)) {
      no_alarm_before_ = now + reporting_grace;  // results that were in time are on their way
      deadlines::set_alarm(books_, *JobBook::find(books_, job));
    }
  }
  books_.clock = clock_->reading_at(now);
  if (std::abs(books_.clock - date - *clock_lead_) < least_jump || books_.host.room() == 0) return;
  record::Pool pool = books_.pool();
  pool.set_clock_lead(clock_lead_.emplace(books_.clock - date));
  books_.save(pool);
}

void Timekeeper::renew_quotas(Instant now) {
  const Date date = books_.host.date();
  const auto today = std::chrono::floor<std::chrono::days>(date);
  midnight_ = now + (today + std::chrono::days(1) - date);
  if (today == day_of_quotas_ || books_.host.room() == 0) return;
  accounts::review(books_);
  day_of_quotas_ = today;
}

void Timekeeper::ring_alarms(Instant now, bool disk_full) {
  // While the disk is full, results that were in time wait for it.
  if (disk_full) no_alarm_before_ = now + reporting_grace;
  if (now >= no_alarm_before_) deadlines::expire(books_);
}

Instant Timekeeper::due() const {
  const std::optional<std::int64_t> alarm = books_.alarms.next();
  if (!alarm) return midnight_;
  return std::min(midnight_, std::max(no_alarm_before_, clock_->instant_of(*alarm)));
}

}  // namespace p2hp::datapool
