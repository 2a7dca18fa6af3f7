#include "worker/owner/linux/desktops.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "worker/owner/linux/accounts.hpp"

namespace p2hp::worker {
namespace {

/// logind announces its changes, so this is for servers that it does not know.
constexpr Duration listing_interval = 5s;
constexpr Duration longest_patience = 1min;
constexpr std::uint64_t longest_quiet_millis = std::uint64_t{1} << 40;

struct Way {
  std::string name;
  std::function<IdleClock()> open;
};

Way way_by_bus(std::string name, const fs::path& socket, Bus::Object object, const char* method) {
  return {std::move(name), [=]() -> IdleClock {
            const auto bus =
                std::make_shared<Bus>(Bus::address_of_socket(socket), "the session bus");
            return [=]() -> Duration {
              bus->has_news();
              return std::chrono::milliseconds(
                  std::min(bus->call_for_number(object, method), longest_quiet_millis));
            };
          }};
}

/// The best first.
std::vector<Way> ways_to_ask(const fs::path& root, const Desktop& desktop) {
  std::vector<Way> ways;
  if (desktop.display) {
    ways.push_back({fmt::format("the X server of display :{}", *desktop.display),
                    [=] { return open_x11_clock(root, *desktop.display); }});
  }
  if (!desktop.compositor.empty()) {
    ways.push_back(
        {"the Wayland compositor", [=] { return open_wayland_clock(desktop.compositor); }});
  }
  // The user's bus may be that of another desktop, unless this one is the session.
  if (!desktop.session && desktop.display) return ways;
  const fs::path bus = runtime_folder(root, desktop.user) / "bus";
  ways.push_back(way_by_bus("GNOME's idle monitor", bus,
                            {"org.gnome.Mutter.IdleMonitor", "/org/gnome/Mutter/IdleMonitor/Core",
                             "org.gnome.Mutter.IdleMonitor"},
                            "GetIdletime"));
  // KDE answers in milliseconds. Read so, an answer in seconds errs on the owner's side.
  ways.push_back(way_by_bus("the screen saver", bus,
                            {"org.freedesktop.ScreenSaver", "/org/freedesktop/ScreenSaver",
                             "org.freedesktop.ScreenSaver"},
                            "GetSessionIdleTime"));
  return ways;
}

/// For a desktop that cannot be asked itself.
Source judge_by_hints(const Desktop& desktop, const Error& failure) {
  const std::optional<GraphicalSession>& session = desktop.session;
  if (session && !failure.retryable()) {
    if (session->hint_changed) {
      return {desktop.name, session->is_idle ? Clock::now() - *session->hint_changed : 0s,
              "logind's idle hint, which is set when the screen blanks"};
    }
    if (session->is_locked)
      return {desktop.name, Clock::now().time_since_epoch(), "locked, as logind says"};
  }
  const bool is_anothers = ::geteuid() != 0 && ::geteuid() != desktop.user;
  return {desktop.name, std::nullopt,
          printable(failure.what()) +
              (is_anothers ? "; a worker that root installs can ask every user's desktop" : "")};
}

}  // namespace

Desktops DesktopProbe::look(const Awaiting& awaiting) {
  try {
    if (Clock::now() >= next_listing_ || (logind_ && logind_->has_news())) update_list();
  } catch (const Error&) {
    logind_.reset();
    next_listing_ = Instant::min();
    throw;
  }
  Desktops found{.logind = about_logind_};
  for (const Desktop& desktop : desktops_) {
    if (std::optional<Source> source = ask(desktop, awaiting)) found.sources.push_back(*source);
  }
  return found;
}

std::vector<GraphicalSession> DesktopProbe::ask_logind() {
  about_logind_ = "there is no system bus";
  if (!Logind::may_be_there(root_)) return {};
  try {
    if (!logind_) logind_.emplace(root_);
    logind_->has_news();
    std::vector<GraphicalSession> sessions = logind_->graphical_sessions();
    about_logind_ = fmt::format("graphical sessions, login screens included: {}", sessions.size());
    return sessions;
  } catch (const Error& error) {
    logind_.reset();
    // logind keeps this folder, so without it a PC has none to ask.
    std::error_code missing;
    const bool should_run = fs::exists(root_ / "run/systemd/seats", missing);
    if (should_run || error.retryable()) throw;
    about_logind_ = printable(error.what());
    return {};
  }
}

void DesktopProbe::update_list() {
  desktops_ = list_desktops(root_, ask_logind());
  std::erase_if(links_, [this](const auto& link) {
    return std::ranges::count(desktops_, link.first, &Desktop::id) == 0;
  });
  next_listing_ = Clock::now() + listing_interval;
}

void DesktopProbe::open(const Desktop& desktop, Link& link, const Awaiting& awaiting) const {
  link.failure.reset();
  for (const Way& way : ways_to_ask(root_, desktop)) {
    try {
      awaiting(way.name);
      const ActingAs user(desktop.user);
      IdleClock clock = way.open();
      clock();
      link = {.clock = std::move(clock), .way = way.name};
      return;
    } catch (const Error& error) {
      if (!link.failure || error.retryable()) link.failure = error;
      if (error.retryable()) break;  // what is frozen cannot have told logind the truth either
    }
  }
  link.next_try = Clock::now() + link.patience;
  link.patience = std::min(2 * link.patience, longest_patience);
}

std::optional<Source> DesktopProbe::ask(const Desktop& desktop, const Awaiting& awaiting) {
  Link& link = links_[desktop.id];
  if (!link.clock && Clock::now() >= link.next_try) open(desktop, link, awaiting);
  if (link.clock) {
    try {
      awaiting(link.way);
      return Source{desktop.name, link.clock(), link.way};
    } catch (const Error& error) {
      link = {.failure = error};
      next_listing_ = Instant::min();
    }
  }
  if (!desktop.session && link.failure->code() == ErrorCode::not_found) return std::nullopt;
  return judge_by_hints(desktop, *link.failure);
}

}  // namespace p2hp::worker
