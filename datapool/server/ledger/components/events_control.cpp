#include <fmt/format.h>

#include <algorithm>

#include "datapool/server/ledger/components/component_handlers.hpp"
#include "datapool/server/ledger/components/events.hpp"
#include "datapool/server/ledger/components/management.pb.h"
#include "fdtp/control/event_kinds.hpp"
#include "fdtp/control/selection.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::datapool {
namespace {

using Page = control::Page<control::EventList>;

/// By one request, since others wait meanwhile.
constexpr std::uint64_t most_looked_at = 10'000;

constexpr std::size_t most_published_bytes = 4 * limits::kibibyte;
constexpr std::uint64_t publishing_burst = 1000;
constexpr std::uint64_t publishing_interval_millis = 50;

bool is_wanted(const control::Event& event, const Peer& reader, const Page& page) {
  return (event.user().empty() || has_access(reader, event.user())) && page.matches(event);
}

/// The cursor before the newest `count` events that are wanted.
std::uint64_t cursor_before(Books& books, const record::EventLog& log, std::uint64_t count,
                            const Peer& reader, const Page& page) {
  const std::uint64_t least = log.last() - std::min(log.last() - log.dropped(), most_looked_at);
  std::uint64_t cursor = log.last();
  for (; count > 0 && cursor > least; --cursor) {
    const auto stored = books.records.get<record::Event>(Key(Table::events, cursor));
    if (is_wanted(stored->event(), reader, page)) --count;
  }
  return cursor;
}

std::uint64_t first_cursor(const Call& call, const control::GetEvents& request,
                           const record::EventLog& log, const Page& page) {
  if (request.has_newest() && request.has_cursor())
    throw Error(ErrorCode::invalid, "say either a cursor or how many of the newest events");
  if (request.has_newest())
    return cursor_before(call.books, log, request.newest(), call.member, page);
  if (!request.has_cursor()) return log.dropped();
  if (request.cursor() < log.dropped()) {
    throw Error(ErrorCode::stale,
                fmt::format("events after cursor {} are lost: the log now begins after {}; read on "
                            "from there, and look at the present state for what was missed",
                            request.cursor(), log.dropped()));
  }
  if (request.cursor() > log.last()) {
    throw Error(ErrorCode::stale,
                fmt::format("cursor {} is not from this log, which ends at {}; read without one",
                            request.cursor(), log.last()));
  }
  return request.cursor();
}

Outcome get_events(const Call& call, const control::GetEvents& request) {
  Records& records = call.books.records;
  const auto log = records.get_or_blank<record::EventLog>(Key(Table::event_log));
  Page page(request);
  const std::uint64_t start = first_cursor(call, request, log, page);
  std::uint64_t cursor = start;
  std::size_t bytes = 0;
  records.scan<record::Event>(
      Key(Table::events), Key(Table::events, start + 1), [&](auto, record::Event&& stored) {
        if (page.is_full()) return false;
        ++cursor;
        if (is_wanted(stored.event(), call.member, page)) {
          bytes += stored.ByteSizeLong();
          page.add(std::move(*stored.mutable_event()));
        }
        return cursor - start < most_looked_at && bytes < 4 * limits::batch_bytes;
      });
  if (bytes == 0 && cursor == log.last() && request.wait_seconds() > 0 && call.may_wait) {
    control::GetEvents rest = request;
    rest.clear_newest();
    rest.set_cursor(cursor);
    call.request = wrap(std::move(rest), call.request.call());
    return wait_for_topic(events::topic, request.wait_seconds());
  }
  control::EventList reply = page.reply();
  reply.set_cursor(cursor);
  reply.set_more(cursor < log.last());
  return wrap(std::move(reply));
}

void check_publication(const control::PublishEvent& request) {
  const auto check_word = [](const std::string& word, const char* what) {
    if (!word.empty() && word.size() <= limits::member_name_bytes &&
        word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._") == std::string::npos)
      return;
    throw Error(ErrorCode::invalid,
                fmt::format("{} cannot be {}: use 1 to {} small letters, digits, \".\" or \"_\"",
                            in_quotes(word), what, limits::member_name_bytes));
  };
  if (request.ByteSizeLong() > most_published_bytes) {
    throw Error(ErrorCode::invalid, "an event has at most 4 KiB; store more with `p2hp data put`");
  }
  check_word(request.kind(), "an event's kind");
  for (const control::Event::Detail& detail : request.details())
    check_word(detail.name(), "a detail's name");
  const std::string_view family = control::family_of(request.kind());
  if (!control::is_own_family(family)) return;
  throw Error(ErrorCode::invalid,
              fmt::format("the kinds that begin with {} are the pool's own; begin with your "
                          "component's name",
                          in_quotes(family)));
}

/// So that no user pushes the others' events out of the log within minutes.
void ration(Books& books, const std::string& publisher) {
  const Key key(Table::event_log, publisher);
  record::Number rested_at = books.records.get_or_blank<record::Number>(key);
  const auto now = std::uint64_t(books.clock);
  rested_at.set_value(std::max(rested_at.value(), now) + publishing_interval_millis);
  if (rested_at.value() > now + publishing_burst * publishing_interval_millis) {
    throw Error(ErrorCode::unavailable,
                fmt::format("a user may publish {} events at once, and then {} a second; slow down",
                            publishing_burst, 1000 / publishing_interval_millis));
  }
  books.records.put(key, rested_at);
}

std::uint64_t append_once(Books& books, const Peer& user, const control::PublishEvent& request) {
  const Key repeat(Table::event_keys, user.name, request.key());
  if (const auto cursor = books.records.get<record::Number>(repeat)) return cursor->value();
  books.require_room();
  ration(books, user.name);
  events::News news{.kind = request.kind(),
                    .text = request.text(),
                    .user = request.open() ? "" : user.name,
                    .subjects = {request.subjects().begin(), request.subjects().end()},
                    .source = user.name,
                    .key = request.key()};
  for (const control::Event::Detail& detail : request.details())
    news.details.emplace_back(detail.name(), detail.value());
  return events::append(books, news);
}

control::EventList publish(Books& books, const Peer& user, const control::PublishEvent& request) {
  Page page(request);
  check_publication(request);
  const std::uint64_t cursor = append_once(books, user, request);
  page.add(
      std::move(*books.records.get<record::Event>(Key(Table::events, cursor))->mutable_event()));
  control::EventList reply = page.reply();
  reply.set_cursor(cursor);
  return reply;
}

}  // namespace

Handlers event_handlers() {
  return {handler(is_user, get_events), handler(is_user, publish)};
}

}  // namespace p2hp::datapool
