#include "worker/owner/linux/logind.hpp"

#include <algorithm>
#include <cstdlib>

#include "fdtp/values/text.hpp"

namespace p2hp::worker {
namespace {

constexpr const char* service = "org.freedesktop.login1";
constexpr const char* address_variable = "DBUS_SYSTEM_BUS_ADDRESS";
constexpr const char* system_socket = "run/dbus/system_bus_socket";

std::string address_under(const fs::path& root) {
  const char* address = std::getenv(address_variable);
  return address != nullptr ? address : Bus::address_of_socket(root / system_socket);
}

/// ":1" or ":1.0"
std::optional<unsigned> display_number(std::string_view display) {
  if (!display.starts_with(':')) return std::nullopt;
  return parse_number<unsigned>(display.substr(1, display.find('.') - 1));
}

GraphicalSession session_from(const std::string& path, Bus::Properties& told) {
  const bool is_remote = told["Remote"] == "1";
  const bool is_a_persons = told["Class"] != "greeter" && told["Class"] != "lock-screen";
  const bool is_in_front = told["Active"] != "0" || told["Seat"].empty() || is_remote;
  GraphicalSession session{.path = path,
                           .user = parse_number<uid_t>(told["User"]).value_or(0),
                           .is_wayland = told["Type"] != "x11",
                           .display = display_number(told["Display"]),
                           .is_remote = is_remote,
                           .takes_input = is_a_persons && is_in_front && told["State"] != "closing",
                           .is_locked = told["LockedHint"] == "1",
                           .is_idle = told["IdleHint"] == "1"};
  const std::int64_t micros =
      parse_number<std::int64_t>(told["IdleSinceHintMonotonic"]).value_or(0);
  if (micros > 0) {
    const auto now = std::int64_t(microseconds_in(Clock::now().time_since_epoch()));
    session.hint_changed = Instant(std::chrono::microseconds(std::min(micros, now)));
  }
  return session;
}

}  // namespace

Logind::Logind(const fs::path& root) : bus_(address_under(root), "the system bus") {
  bus_.listen_to(service);
}

bool Logind::may_be_there(const fs::path& root) {
  std::error_code error;
  return std::getenv(address_variable) != nullptr || fs::exists(root / system_socket, error) ||
         error;
}

std::vector<GraphicalSession> Logind::graphical_sessions() {
  const Bus::Object manager{service, "/org/freedesktop/login1", "org.freedesktop.login1.Manager"};
  std::vector<GraphicalSession> sessions;
  const std::vector<std::string> paths = bus_.call_for_paths(manager, "ListSessions");
  for (const std::string& path : paths) {
    try {
      Bus::Properties told =
          bus_.properties_of({service, path.c_str(), "org.freedesktop.login1.Session"});
      const std::string& type = told["Type"];
      if (type == "x11" || type == "wayland" || type == "mir") {
        sessions.push_back(session_from(path, told));
      }
    } catch (const Error& error) {
      // It may have ended since it was listed.
      if (error.retryable() ||
          std::ranges::count(bus_.call_for_paths(manager, "ListSessions"), path) > 0)
        throw;
    }
  }
  return sessions;
}

}  // namespace p2hp::worker
