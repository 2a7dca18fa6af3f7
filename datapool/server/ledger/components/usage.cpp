#include "datapool/server/ledger/components/usage.hpp"

#include <fmt/format.h>

#include "fdtp/values/text.hpp"

namespace p2hp::datapool::usage {
namespace {

namespace chrono = std::chrono;

std::uint64_t key_part(Day day) {
  return std::max<std::int64_t>(day.time_since_epoch().count(), 0);
}

}  // namespace

Day today(Books& books) {
  return chrono::floor<chrono::days>(books.host.date());
}

Day day_numbered(std::int64_t days_since_1970) {
  return Day(chrono::days(days_since_1970));
}

Day start_of(control::Period period, Day day) {
  const chrono::year_month_day date(day);
  switch (period) {
    case control::DAY:
      return day;
    case control::WEEK:
      return day - (chrono::weekday(day) - chrono::Monday);
    case control::EVER:
      return {};
    default:
      return date.year() / date.month() / 1;
  }
}

std::string day_text(Day day) {
  const chrono::year_month_day date(day);
  return fmt::format("{:04}-{:02}-{:02}", int(date.year()), unsigned(date.month()),
                     unsigned(date.day()));
}

Day parse_day(const std::string& text) {
  const auto part = [&](std::size_t start, std::size_t length) {
    return text.size() == 10 ? parse_number<unsigned>(text.substr(start, length)).value_or(0) : 0;
  };
  const auto date = chrono::year(int(part(0, 4))) / int(part(5, 2)) / int(part(8, 2));
  if (date.ok() && day_text(date) == text) return date;
  throw Error(ErrorCode::invalid, in_quotes(text) + " is not a day; write it as 2027-01-31");
}

void add_to(record::Tally& sum, const record::Tally& more) {
  sum.set_tasks(sum.tasks() + more.tasks());
  sum.set_failed(sum.failed() + more.failed());
  sum.set_core_micros(sum.core_micros() + std::min(more.core_micros(), ~sum.core_micros()));
}

void add(Books& books, const std::string& project, const std::string& user,
         const record::Tally& used) {
  const Key key(Table::usage, key_part(today(books)), project, user);
  record::Tally sum = books.records.get_or_blank<record::Tally>(key);
  add_to(sum, used);
  books.records.put(key, sum);
}

void for_each(Books& books, Day first, Day last, const std::function<void(const Row&)>& visit) {
  books.records.scan<record::Tally>(Key(Table::usage), Key(Table::usage, key_part(first)),
                                    [&](std::string_view key, record::Tally&& used) {
                                      const Day day =
                                          day_numbered(std::int64_t(read_big_endian<8>(key)));
                                      if (day > last) return false;
                                      const std::string_view names = key.substr(8, key.size() - 9);
                                      const std::size_t gap = names.find('\0');
                                      visit({day, std::string(names.substr(0, gap)),
                                             std::string(names.substr(gap + 1)), std::move(used)});
                                      return true;
                                    });
}

}  // namespace p2hp::datapool::usage
