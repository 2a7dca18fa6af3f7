#include <X11/Xauth.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xcb/screensaver.h>
#include <xcb/xcbext.h>

#include <array>
#include <cstdlib>
#include <set>
#include <sstream>

#include "fdtp/values/text.hpp"
#include "worker/owner/linux/accounts.hpp"
#include "worker/owner/linux/idle_clock.hpp"
#include "worker/owner/linux/system.hpp"

// Through xcb, because Xlib ends the process when it loses a display.
namespace p2hp::worker {
namespace {

constexpr std::string_view cookie_kind = "MIT-MAGIC-COOKIE-1";
constexpr int most_entries_per_file = 1000;

struct Xcb {
  Library core{{"libxcb.so.1"}, "libxcb1"};
  Library authority{{"libXau.so.6"}, "libxau6"};
  P2HP_LOADED(core, xcb_connect_to_fd);
  P2HP_LOADED(core, xcb_connection_has_error);
  P2HP_LOADED(core, xcb_disconnect);
  P2HP_LOADED(core, xcb_get_setup);
  P2HP_LOADED(core, xcb_setup_roots_iterator);
  P2HP_LOADED(core, xcb_poll_for_queued_event);
  P2HP_LOADED(core, xcb_send_request);
  P2HP_LOADED(core, xcb_wait_for_reply);
  P2HP_LOADED(authority, XauReadAuth);
  P2HP_LOADED(authority, XauDisposeAuth);
};

const Xcb& xcb() {
  static const Xcb functions;
  return functions;
}

using Connection = std::shared_ptr<xcb_connection_t>;

template <typename Thing>
auto freed(Thing* thing) {
  const auto release = [](Thing* held) { std::free(held); };
  return std::unique_ptr<Thing, decltype(release)>(thing);
}

/// A process may end at any time, and some hide their environment.
std::string read_if_allowed(const fs::path& file) {
  try {
    return read_file(file);
  } catch (const Error&) {
    return {};
  }
}

/// Display managers keep cookies in places of their own, which only the session's programs know.
std::set<fs::path> authority_files(const fs::path& root) {
  const uid_t user = ::geteuid();
  constexpr std::string_view variable = "XAUTHORITY=";
  std::set<fs::path> files;
  if (const char* own = std::getenv("XAUTHORITY")) files.insert(own);
  for (const fs::path& home : homes_of(user))
    files.insert(root / home.relative_path() / ".Xauthority");
  for (const std::string& name : names_in(root / "proc")) {
    const fs::path environment = root / "proc" / name / "environ";
    struct stat status{};
    if (!parse_number<pid_t>(name) || ::stat(environment.c_str(), &status) != 0) continue;
    if (status.st_uid != user) continue;
    std::istringstream entries(read_if_allowed(environment));
    for (std::string entry; std::getline(entries, entry, '\0');) {
      if (entry.starts_with(variable)) files.insert(entry.substr(variable.size()));
    }
  }
  return files;
}

void add_cookies(const fs::path& file, unsigned display, std::set<std::string>& cookies) {
  std::error_code error;
  if (!fs::is_regular_file(file, error)) return;
  const auto close = [](FILE* opened) { std::fclose(opened); };
  const std::unique_ptr<FILE, decltype(close)> stream(std::fopen(file.c_str(), "rbe"));
  for (int count = 0; stream && count < most_entries_per_file; ++count) {
    const std::unique_ptr<Xauth, void (*)(Xauth*)> entry(xcb().XauReadAuth(stream.get()),
                                                         xcb().XauDisposeAuth);
    if (!entry) return;
    const std::string_view number(entry->number, entry->number_length);
    if (std::string_view(entry->name, entry->name_length) == cookie_kind &&
        (number.empty() || number == std::to_string(display))) {
      cookies.emplace(entry->data, entry->data_length);
    }
  }
}

Descriptor connect_to_display(const fs::path& root, unsigned display) {
  const fs::path socket = root / fmt::format("tmp/.X11-unix/X{}", display);
  std::error_code error;
  // A service may have a /tmp of its own, but the server listens on an abstract name too.
  return connect_to_socket(fs::exists(socket, error) ? socket.native() : '\0' + socket.native());
}

/// Null if the server refuses the cookie, which may be empty.
Connection enter(Descriptor socket, std::string cookie) {
  std::string kind(cookie_kind);
  xcb_auth_info_t proof{int(kind.size()), kind.data(), int(cookie.size()), cookie.data()};
  Connection connection(
      xcb().xcb_connect_to_fd(socket.release(), cookie.empty() ? nullptr : &proof),
      xcb().xcb_disconnect);
  return xcb().xcb_connection_has_error(connection.get()) == 0 ? connection : nullptr;
}

Connection connect(const fs::path& root, unsigned display) {
  Descriptor socket = connect_to_display(root, display);
  xcb();
  std::set<std::string> cookies;
  for (const fs::path& file : authority_files(root)) add_cookies(file, display, cookies);
  for (const std::string& cookie : cookies) {
    if (Connection connection = enter(std::move(socket), cookie)) return connection;
    socket = connect_to_display(root, display);
  }
  if (Connection connection = enter(std::move(socket), "")) return connection;
  throw Error(
      ErrorCode::denied,
      fmt::format("display :{} refuses the worker; in that desktop, run `xhost +si:localuser:{}`",
                  display, account_name(::geteuid())));
}

/// As `xcb_screensaver_query_info` and its reply, whose library few desktops have installed.
auto query_info(xcb_connection_t* server, xcb_window_t window) {
  static xcb_extension_t extension{"MIT-SCREEN-SAVER", 0};
  const xcb_protocol_request_t kind{1, &extension, XCB_SCREENSAVER_QUERY_INFO, 0};
  xcb_screensaver_query_info_request_t request{.drawable = window};
  std::array<iovec, 3> parts = {{{}, {}, {&request, sizeof request}}};  // xcb uses the first two
  const unsigned number = xcb().xcb_send_request(server, XCB_REQUEST_CHECKED, &parts[2], &kind);
  return freed(static_cast<xcb_screensaver_query_info_reply_t*>(
      xcb().xcb_wait_for_reply(server, number, nullptr)));
}

}  // namespace

IdleClock open_x11_clock(const fs::path& root, unsigned display) {
  const Connection connection = connect(root, display);
  const xcb_window_t window =
      xcb().xcb_setup_roots_iterator(xcb().xcb_get_setup(connection.get())).data->root;
  return [connection, window, display]() -> Duration {
    xcb_connection_t* const server = connection.get();
    const auto answer = query_info(server, window);
    // Some events, such as a new keyboard layout, come to every client and would pile up.
    while (freed(xcb().xcb_poll_for_queued_event(server))) continue;
    if (answer) return std::chrono::milliseconds(answer->ms_since_user_input);
    const bool lacks_it =
        xcb().xcb_connection_has_error(server) == XCB_CONN_CLOSED_EXT_NOTSUPPORTED;
    throw Error(ErrorCode::failed,
                fmt::format("display :{} {}", display,
                            lacks_it ? "lacks the MIT-SCREEN-SAVER extension" : "has closed"));
  };
}

}  // namespace p2hp::worker
