#include "dispatcher/history/odometer.hpp"

#include <algorithm>

namespace p2hp::dispatcher {
namespace {

using Reading = Odometer::Reading;
using Seconds = std::chrono::duration<double>;

constexpr int most_steps = 150;
constexpr Duration longest_fine_period = 15min;

Instant rounded_down(Instant time, Duration grain) {
  return time - (time.time_since_epoch() % grain + grain) % grain;
}

std::int64_t times_to_cover(Duration whole, Duration part) {
  return (whole + part - Duration(1)) / part;
}

Reading plus(const Reading& base, double factor, const Reading& added) {
  return {base.succeeded + factor * added.succeeded, base.failed + factor * added.failed,
          base.busy_slot_seconds + factor * added.busy_slot_seconds,
          base.slot_seconds + factor * added.slot_seconds};
}

}  // namespace

void Odometer::count(Instant now, bool succeeded) {
  if (now > changed_) advance(now);
  ++(succeeded ? totals_.succeeded : totals_.failed);
}

void Odometer::set_slots(Instant now, std::uint64_t busy, std::uint64_t offered) {
  if (busy == busy_ && offered == offered_) return;
  if (now > changed_) advance(now);
  busy_ = busy;
  offered_ = offered;
}

void Odometer::advance(Instant now) {
  mark(fine_, now);
  mark(coarse_, now);
  totals_ = extrapolated(now);
  changed_ = now;
}

void Odometer::mark(Marks& series, Instant now) const {
  const Instant last = rounded_down(now, series.grain);
  if (last <= changed_) return;
  const Instant first = rounded_down(changed_, series.grain) + series.grain;
  std::deque<Mark>& marks = series.marks;
  marks.push_back({first, extrapolated(first)});
  if (last > first) marks.push_back({last, extrapolated(last)});
  while (marks.size() > 1 && marks[1].at < now - series.kept) marks.pop_front();
}

Reading Odometer::extrapolated(Instant time) const {
  return plus(totals_, Seconds(time - changed_).count(), {0, 0, double(busy_), double(offered_)});
}

Reading Odometer::reading_at(const Marks& series, Instant time) const {
  if (time > changed_) return extrapolated(time);
  const auto after = std::ranges::upper_bound(series.marks, time, {}, &Mark::at);
  if (after == series.marks.begin()) return {};
  const Mark& before = *std::prev(after);
  if (after == series.marks.end()) return before.reading;
  const double part = Seconds(time - before.at) / Seconds(after->at - before.at);
  return plus(before.reading, part, plus(after->reading, -1, before.reading));
}

Odometer::History Odometer::history(Instant now, Duration period) const {
  const Marks& series = period <= longest_fine_period ? fine_ : coarse_;
  History history{.step = series.grain * times_to_cover(period, series.grain * most_steps),
                  .steps = {}};
  // Steps keep their bounds from one look to the next, unless the latest would then be stale.
  const Instant end = rounded_down(now, std::min(history.step, coarse_.grain));
  for (Instant time = end - history.step * times_to_cover(period, history.step); time < end;
       time += history.step) {
    history.steps.push_back(
        plus(reading_at(series, time + history.step), -1, reading_at(series, time)));
  }
  return history;
}

}  // namespace p2hp::dispatcher
