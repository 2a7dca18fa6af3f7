#include <fnmatch.h>

#include "apps/p2hp/follow/chain.hpp"
#include "apps/p2hp/manage/commands.hpp"
#include "apps/p2hp/posix/streams.hpp"
#include "fdtp/control/event_kinds.hpp"
#include "fdtp/control/events.pb.h"
#include "fdtp/values/pattern.hpp"
#include "fdtp/values/slips.hpp"

namespace p2hp::cli {
namespace {

struct Given {
  std::vector<std::string> kinds;
  std::optional<std::string> job;
  std::optional<std::string> about;
  std::optional<std::string> after;
  std::optional<unsigned> last;
  std::string kind;
  std::string text;
  std::vector<std::string> details;
  bool open = false;
  bool follow = false;
  bool json = false;
} given;

void add_kind(control::GetEvents& request, const control::Event& pattern, const std::string& kind) {
  (*request.add_match() = pattern).set_kind(kind);
  (*request.add_match() = pattern).set_kind(kind + ".*");
}

bool is_in_log(datapool::Session& session, const std::string& kind) {
  control::GetEvents request;
  add_kind(request, {}, kind);
  request.set_limit(1);
  while (true) {
    const auto page = session.call<control::EventList>(request);
    if (!page.events().empty() || !page.more()) return !page.events().empty();
    request.set_cursor(page.cursor());
  }
}

/// A kind outside the pool's own families may yet be published, so that is only a warning.
void check_kind(datapool::Session& session, const std::string& kind) {
  std::vector<std::string_view> known;
  for (const std::string_view own : control::own_event_kinds)
    known.insert(known.end(), {own, control::family_of(own)});
  const auto fits = [&](std::string_view one) {
    return ::fnmatch(kind.c_str(), std::string(one).c_str(), 0) == 0;
  };
  if (std::ranges::any_of(known, fits) || is_in_log(session, kind)) return;
  const auto meant = likely_meant(kind.substr(0, 100), known);
  const std::string advice = meant ? "did you mean " + in_quotes(*meant) + "?"
                                   : "`p2hp events` shows the kinds that have occurred";
  if (control::is_own_family(control::family_of(kind)))
    throw Error(ErrorCode::invalid, "there is no kind of event " + in_quotes(kind) + "; " + advice);
  fmt::print(stderr,
             "warning: {} is none of the pool's kinds, and none such has been published; {}\n",
             in_quotes(kind), advice);
}

control::GetEvents first_request() {
  control::GetEvents request;
  control::Event pattern;
  if (given.job) pattern.set_job(number(parse_job(*given.job)));
  if (given.about) pattern.add_subjects(*given.about);
  if (given.kinds.empty()) *request.add_match() = pattern;
  for (const std::string& kind : given.kinds) add_kind(request, pattern, kind);
  if (given.last && given.after) throw Error(ErrorCode::invalid, "say either --after or --last");
  if (given.last) request.set_newest(*given.last);
  if (!given.after) return request;
  const auto cursor = parse_number<std::uint64_t>(*given.after);
  if (!cursor) {
    throw Error(ErrorCode::invalid,
                in_quotes(*given.after) + " is not a cursor, which is an event's first column");
  }
  request.set_cursor(*cursor);
  return request;
}

void print(const control::Event& event) {
  if (given.json) return fmt::print("{}", control::to_json(event));
  const std::string from = event.source().empty() ? "" : " (from " + event.source() + ")";
  fmt::print("{:<6} {}  {:<19} {}\n", event.cursor(), printable(event.time()),
             printable(event.kind()), printable(event.text() + from));
}

int events() {
  control::GetEvents request = first_request();
  if (given.follow) request.set_wait_seconds(control::longest_wait_seconds);
  datapool::Session session = given.follow ? connect_patiently() : connect_briefly();
  for (const std::string& kind : given.kinds) check_kind(session, kind);
  for (bool goes_on = true; goes_on;) {
    const auto page = session.call<control::EventList>(request);
    for (const control::Event& event : page.events()) print(event);
    flush_standard_output();
    request.clear_newest();
    request.set_cursor(page.cursor());
    goes_on = given.follow || page.more();
  }
  return 0;
}

int publish() {
  control::PublishEvent request;
  request.set_kind(given.kind);
  request.set_text(given.text);
  if (given.about) request.add_subjects(*given.about);
  for (const std::string& word : given.details) {
    const auto [name, value] = name_and_value(word, "files=12");
    control::Event::Detail& detail = *request.add_details();
    detail.set_name(name);
    detail.set_value(value);
  }
  request.set_open(given.open);
  const auto reply = connect_briefly().call<control::EventList>(request);
  for (const control::Event& event : reply.events()) print(event);
  return 0;
}

}  // namespace

void add_event_commands(Command& p2hp) {
  p2hp.add("events", "Show what has happened in the pool", "p2hp events --kind job --follow",
           events)
      .option("--kind", given.kinds, "Only of this kind, such as job, node.drained or 'worker.*'")
      .option("--job", given.job, "Only about this job")
      .option("--about", given.about, "Only about this worker, member, service or account")
      .option("--after", given.after, "Only those after this cursor (default: all that are kept)")
      .option("--last", given.last, 0, 10'000, "Only the newest so many")
      .flag("-f,--follow", given.follow, "Go on with new ones")
      .flag("--json", given.json, "One line of JSON for each");
  p2hp.add("publish", "Add an event of your own to the pool's log",
           "p2hp publish backup.done 'the backup is complete' files=12", publish)
      .option("KIND", given.kind, "Small letters, digits, . and _")
      .option("TEXT", given.text, "One line for people")
      .option("DETAILS", given.details, "NAME=VALUE, for programs")
      .option("--about", given.about, "The worker or whatever else it is about")
      .flag("--open", given.open, "Let all users see it")
      .json_flag(given.json);
}

}  // namespace p2hp::cli
