#include "monitor/job_file/due.hpp"

#include <algorithm>
#include <ctime>

#include "fdtp/values/limits.hpp"
#include "fdtp/values/quantities.hpp"
#include "fdtp/values/text.hpp"
#include "fdtp/values/time.hpp"
#include "monitor/job_file/spelling.hpp"

namespace p2hp::monitor {
namespace {

namespace chrono = std::chrono;
using chrono::local_seconds;
using chrono::seconds;

/// Takes the parts of a date and a time off the front of a text.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : whole_(text), rest_(trimmed(text)) {}

  bool is_at_end() const { return rest_.empty(); }

  bool take(std::string_view one_of) {
    if (rest_.find_first_of(one_of) != 0) return false;
    rest_ = trimmed(rest_.substr(1));
    return true;
  }

  void require(bool holds) const {
    if (holds) return;
    throw invalid("{} is not a deadline such as 07:00, 2h or \"2027-03-01 07:00\"",
                  in_quotes(whole_));
  }

  chrono::local_days date() {
    const chrono::year year(int(number(9999)));
    require(year >= chrono::year(1000) && take("-"));
    const chrono::month month(number(12));
    require(take("-"));
    const chrono::year_month_day date(year, month, chrono::day(number(31)));
    require(date.ok());
    return chrono::local_days(date);
  }

  seconds time_of_day() {
    seconds time = chrono::hours(number(24));
    require(take(":"));
    time += chrono::minutes(number(59));
    if (take(":")) {
      time += seconds(number(59));
      if (take(".")) number(999'999'999);
    }
    require(time <= 24h);
    return time;
  }

  std::optional<seconds> offset() {
    if (take("Zz")) return 0s;
    if (take("+")) return time_of_day();
    return take("-") ? std::optional(-time_of_day()) : std::nullopt;
  }

 private:
  unsigned number(unsigned most) {
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    rest_ = trimmed(rest_.substr(digits.size()));
    const unsigned value = parse_number<unsigned>(digits).value_or(most + 1);
    require(value <= most);
    return value;
  }

  std::string_view whole_;
  std::string_view rest_;
};

seconds local_offset_at(Date moment) {
  const std::time_t time = moment.time_since_epoch().count();
  std::tm local{};
  ::localtime_r(&time, &local);
  return seconds(local.tm_gmtoff);
}

/// When local clocks show the reading. Of two such moments it is the first that is still to come.
/// A reading that the clocks skip counts as if they had not been put forward yet.
Date moment_of(local_seconds reading, Date now) {
  const Date as_utc(reading.time_since_epoch());
  const auto shows_reading = [&](Date moment) {
    return moment + local_offset_at(moment) == as_utc;
  };
  const Date before_change = as_utc - local_offset_at(as_utc - 24h);
  const Date after_change = as_utc - local_offset_at(as_utc + 24h);
  if (shows_reading(before_change) && before_change > now) return before_change;
  return shows_reading(after_change) ? after_change : before_change;
}

Date next_time_of_day(Scanner& text, Date now) {
  const seconds time = text.time_of_day();
  const local_seconds local_now(now.time_since_epoch() + local_offset_at(now));
  const chrono::local_days today = chrono::floor<chrono::days>(local_now);
  const Date moment = moment_of(today + time, now);
  return moment > now ? moment : moment_of(today + 24h + time, now);
}

Date dated_moment(Scanner& text, Date now) {
  const chrono::local_days day = text.date();
  if (text.is_at_end()) return moment_of(day + 24h, now);
  text.take("Tt");
  const local_seconds reading = day + text.time_of_day();
  const std::optional<seconds> offset = text.offset();
  return offset ? Date(reading.time_since_epoch() - *offset) : moment_of(reading, now);
}

}  // namespace

chrono::milliseconds time_until(std::string_view deadline, chrono::system_clock::time_point now) {
  Scanner text(deadline);
  const std::size_t mark = deadline.find_first_of("-:");
  if (mark == deadline.npos) {
    text.require(trimmed(deadline).find_first_of("0123456789") == 0);
    return parse_duration(deadline);
  }
  ::tzset();
  const Date second = chrono::floor<seconds>(now);
  const Date due =
      deadline[mark] == ':' ? next_time_of_day(text, second) : dated_moment(text, second);
  text.require(text.is_at_end());
  const chrono::milliseconds left = due - chrono::floor<chrono::milliseconds>(now);
  if (left <= 0ms) throw invalid("{} has passed", in_quotes(deadline));
  if (std::uint64_t(left.count()) > limits::longest_millis) {
    throw invalid("{} is more than ten years away", in_quotes(deadline));
  }
  return left;
}

}  // namespace p2hp::monitor
