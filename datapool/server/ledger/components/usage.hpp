#pragma once

#include <functional>

#include "datapool/server/ledger/books.hpp"
#include "fdtp/control/accounts.pb.h"

/// What each user has used for each project, day by day.
namespace p2hp::datapool::usage {

/// In UTC.
using Day = std::chrono::sys_days;

Day today(Books& books);
Day start_of(control::Period period, Day day);
Day day_numbered(std::int64_t days_since_1970);

/// "2027-01-31"
std::string day_text(Day day);
Day parse_day(const std::string& text);

void add_to(record::Tally& sum, const record::Tally& more);
void add(Books& books, const std::string& project, const std::string& user,
         const record::Tally& used);

struct Row {
  Day day;
  std::string project;
  std::string user;
  record::Tally used;
};

/// In the order of their days. `visit` must not use the books.
void for_each(Books& books, Day first, Day last, const std::function<void(const Row&)>& visit);

}  // namespace p2hp::datapool::usage
