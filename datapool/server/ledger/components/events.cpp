#include "datapool/server/ledger/components/events.hpp"

#include <fmt/format.h>

#include "datapool/server/ledger/components/management.pb.h"
#include "fdtp/control/text.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::datapool::events {
namespace {

constexpr std::size_t most_told_singly = 8;
constexpr std::size_t workers_per_event = 500;

record::EventLog read_log(Books& books) {
  return books.records.get_or_blank<record::EventLog>(Key(Table::event_log));
}

void drop_oldest(Books& books, record::EventLog& log) {
  log.set_dropped(log.dropped() + 1);
  const Key key(Table::events, log.dropped());
  const record::Event oldest = *books.records.get<record::Event>(key);
  if (!oldest.key().empty())
    books.records.erase(Key(Table::event_keys, oldest.event().source(), oldest.key()));
  books.records.erase(key);
  log.set_bytes(log.bytes() - oldest.ByteSizeLong());
}

record::Event record_of(Books& books, const News& news, std::uint64_t cursor) {
  record::Event stored;
  stored.set_key(news.key);
  control::Event& event = *stored.mutable_event();
  event.set_cursor(cursor);
  event.set_time(control::iso_date(books.seconds_since_1970()));
  event.set_kind(news.kind);
  event.set_source(news.source);
  event.set_user(news.user);
  event.set_job(number(news.job));
  event.set_text(printable(news.text));
  for (const std::string& subject : news.subjects) event.add_subjects(printable(subject));
  for (const auto& [name, value] : news.details) {
    control::Event::Detail& detail = *event.add_details();
    detail.set_name(name);
    detail.set_value(printable(value));
  }
  return stored;
}

}  // namespace

std::uint64_t append(Books& books, const News& news) {
  record::EventLog log = read_log(books);
  log.set_last(log.last() + 1);
  const record::Event stored = record_of(books, news, log.last());
  books.records.put(Key(Table::events, log.last()), stored);
  log.set_bytes(log.bytes() + stored.ByteSizeLong());
  if (!news.key.empty()) {
    record::Number cursor;
    cursor.set_value(log.last());
    books.records.put(Key(Table::event_keys, news.source, news.key), cursor);
  }
  while (log.last() - log.dropped() > most_kept || log.bytes() > most_kept_bytes)
    drop_oldest(books, log);
  books.records.put(Key(Table::event_log), log);
  books.changed_topics.insert(topic);
  return log.last();
}

void append_for_workers(Books& books, const std::string& kind,
                        const std::vector<std::string>& workers, const std::string& what,
                        const Details& details) {
  const std::size_t step = workers.size() > most_told_singly ? workers_per_event : 1;
  for (auto first = workers.begin(); first != workers.end();) {
    const auto count = std::min(std::ptrdiff_t(step), workers.end() - first);
    const std::string who = count == 1 ? *first : fmt::format("{} workers", count);
    append(books, {.kind = kind,
                   .text = who + ": " + what,
                   .subjects = std::vector<std::string>(first, first + count),
                   .details = details});
    first += count;
  }
}

void restart(Books& books, std::chrono::milliseconds age) {
  constexpr std::uint64_t least_leap = 1'000'000;
  constexpr std::uint64_t leap_per_millisecond = 100;  // more than a store can write
  record::EventLog log = read_log(books);
  while (log.dropped() < log.last()) drop_oldest(books, log);
  log.set_last(log.last() + least_leap +
               leap_per_millisecond * std::max<std::int64_t>(age.count(), 0));
  log.set_dropped(log.last());
  books.records.put(Key(Table::event_log), log);
  append(books, {.kind = "pool.restored", .text = "the pool was restored from a backup"});
}

}  // namespace p2hp::datapool::events
