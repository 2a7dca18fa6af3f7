#include "datapool/client/caller.hpp"

#include "fdtp/tls/no_master.hpp"

namespace p2hp::datapool {
namespace {

/// Long enough for a server that is just restarting; short enough for a user who waits for an
/// error.
constexpr Duration first_patience = 1500ms;

constexpr const char* no_monitor =
    "no monitor leads the pool; start its monitor, invite one with `p2hp invite --role monitor`, "
    "or restart the server with `p2hp up --without none`";

constexpr std::uint64_t locate_call = UINT64_MAX;

}  // namespace

Caller::Caller(std::optional<Duration> patience, std::uint64_t seed, std::string advice)
    : patience_(patience),
      advice_(std::move(advice)),
      datapool_{Uplink::to_datapool(seed)},
      monitor_{Uplink(wire::MONITOR, seed + 1)} {}

void Caller::ask(wire::Role role, wire::Message request, Answered answered) {
  request.set_call(++last_call_);
  Line& line = role == wire::MONITOR ? monitor_ : datapool_;
  line.calls.emplace(last_call_, Call{std::move(request), std::move(answered)});
}

void Caller::watch_directory(std::function<void(const wire::Directory&)> watcher) {
  watcher_ = std::move(watcher);
}

void Caller::on_message(Instant, const Link& from, wire::Message&& message, Outbox& out) {
  Line& line = from.id == monitor_.uplink.link() ? monitor_ : datapool_;
  if (!line.uplink.answered(from.id, message)) return;
  line.down_since = never;
  line.trouble.reset();
  if (&line == &datapool_) may_be_electing_ = false;
  pool_has_answered_ = true;
  if (message.call() == locate_call && message.has_failure()) throw unexpected(message);
  if (std::exchange(has_complained_, false)) out.note("the pool answers again");
  if (message.has_directory()) follow(message.directory(), out);
  if (const auto call = line.calls.extract(message.call()))
    call.mapped().answered(std::move(message));
}

void Caller::follow(const wire::Directory& directory, Outbox& out) {
  if (monitor_.uplink.follow_leader(directory, out)) monitor_.last_sent = 0;
  if (watcher_) watcher_(directory);
  if (directory.disk_full() && !std::exchange(told_of_full_disk_, true)) {
    out.note("the Datapool's disk is full; results wait until there is room on the pool's server");
  }
}

void Caller::on_link_lost(Instant now, LinkId link, const Error& why, Outbox& out) {
  Line& line = link == monitor_.uplink.link() ? monitor_ : datapool_;
  if (!line.uplink.lost(now, link)) return;
  line.last_sent = 0;
  line.trouble = why;
  if (&line == &datapool_ && tells_of_no_master(why)) may_be_electing_ = true;
  if (!why.retryable()) {
    give_up(line, why);
    if (&line == &datapool_) give_up(monitor_, why);
    return;
  }
  line.down_since = std::min(line.down_since, now);
  if (pool_has_answered_ && !line.calls.empty() && !std::exchange(has_complained_, true)) {
    out.note(std::string(why.what()) + "; waiting for the pool");
  }
}

void Caller::give_up(Line& line, const Error& why) {
  line.down_since = never;
  for (const auto& [number, call] : std::exchange(line.calls, {}))
    call.answered(wrap(to_wire(why)));
}

Instant Caller::advance(Instant now, Outbox& out) {
  if (datapool_.calls.empty() && monitor_.calls.empty()) return never;
  if (dismissed_) {
    for (Line* line : {&datapool_, &monitor_})
      give_up(*line, {ErrorCode::unavailable, "the session has ended"});
    return now;  // the answers may have asked more
  }
  if (datapool_.uplink.dial_if_due(now, out)) {
    datapool_.uplink.send(wrap(wire::Locate(), locate_call), out);
  }
  if (!monitor_.calls.empty()) monitor_.uplink.dial_if_due(now, out);
  if (!monitor_.calls.empty() && !monitor_.uplink.is_open()) {
    monitor_.down_since = std::min(monitor_.down_since, now);
  }
  return std::min({datapool_.uplink.due(), serve(now, datapool_, out), serve(now, monitor_, out),
                   explain_lack_of_monitor(now, out)});
}

/// A lost link is reported when it is lost; this is for a pool that has no monitor to dial.
Instant Caller::explain_lack_of_monitor(Instant now, Outbox& out) {
  const bool waits =
      pool_has_answered_ && !monitor_.uplink.is_open() && monitor_.down_since != never;
  if (!waits || has_complained_ || has_missed_monitor_) return never;
  if (now < monitor_.down_since + first_patience) return monitor_.down_since + first_patience;
  has_missed_monitor_ = true;
  out.note(
      "no monitor leads the pool; waiting for one (if none comes, see `p2hp invite --role "
      "monitor`)");
  return never;
}

Instant Caller::serve(Instant now, Line& line, Outbox& out) {
  if (line.calls.empty()) return line.down_since = never;
  if (line.uplink.is_open()) {
    for (auto call = line.calls.upper_bound(line.last_sent); call != line.calls.end(); ++call) {
      line.uplink.send(wire::Message(call->second.request), out);
      line.last_sent = call->first;
    }
    return never;  // it will answer, or be lost
  }
  const bool still_dialling = !pool_has_answered_ && !datapool_.trouble;
  const std::optional<Duration> patience = pool_has_answered_ ? patience_
                                           : may_be_electing_ ? election_patience
                                                              : first_patience;
  if (!patience || still_dialling || line.down_since == never) return line.uplink.due();
  if (now < line.down_since + *patience)
    return std::min(line.uplink.due(), line.down_since + *patience);

  const std::optional<Error>& cause = datapool_.trouble ? datapool_.trouble : line.trouble;
  const std::string advice = may_be_electing_ ? "`p2hp sites` shows which are missing" : advice_;
  give_up(line, {ErrorCode::unavailable, cause ? cause->what() + ("; " + advice) : no_monitor});
  return now;  // the answers may have asked more
}

}  // namespace p2hp::datapool
