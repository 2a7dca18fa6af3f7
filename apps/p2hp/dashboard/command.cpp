#include <fmt/format.h>

#include <csignal>

#include "apps/p2hp/dashboard/site.hpp"
#include "apps/p2hp/posix/other_programs.hpp"
#include "apps/p2hp/posix/streams.hpp"
#include "apps/p2hp/usage.hpp"
#include "fdtp/tls/sockets.hpp"

namespace p2hp::cli {
namespace {

struct Flags {
  std::optional<unsigned> port;
  bool no_open = false;
};

bool has_desktop() {
  const auto is_set = [](const char* name) {
    const char* const value = std::getenv(name);
    return value != nullptr && *value != '\0';
  };
  return is_set("DISPLAY") || is_set("WAYLAND_DISPLAY");
}

/// All accounts can read a browser's arguments, so it is given a private file that leads on.
void open_in_browser(const std::string& link, const TemporaryFolder& folder) {
  const fs::path file = folder / "p2hp-dashboard.html";
  write_file_durably(file, fmt::format("<!doctype html><title>P2HP</title>"
                                       "<meta http-equiv=\"refresh\" content=\"0;url={0}\">"
                                       "<a href=\"{0}\">Open the dashboard</a>\n",
                                       link));
  // In a session of its own, the browser outlives Ctrl-C. If none starts, there is the link.
  run_program({"setsid", "--fork", "xdg-open", file}, true);
}

int dashboard(const Flags& flags) {
  Descriptor listener = listen_on({"127.0.0.1", std::uint16_t(flags.port.value_or(0))});
  EventLoop loop;
  // The site goes before the server, since its session may be answering an exchange.
  std::optional<http::Server> server;
  DashboardSite site(Home::from_environment(), local_port(listener.get()));
  server.emplace(loop, [&](const auto& exchange) { site.serve(exchange); });
  server->listen(std::move(listener));
  loop.on_signals({SIGINT, SIGTERM, SIGHUP}, [&] { loop.stop(); });

  fmt::print("{}\n", site.link());
  flush_standard_output();
  fmt::print(stderr,
             "Open this link on this PC. It acts in your name, so keep it to yourself. Ctrl-C ends "
             "it.\n");
  std::optional<TemporaryFolder> folder;
  if (!flags.no_open && has_desktop()) open_in_browser(site.link(), folder.emplace());
  loop.run();
  return 0;
}

}  // namespace

void add_dashboard_command(Command& p2hp) {
  static Flags flags;
  p2hp.add("dashboard", "Show the pool in a browser on this PC", "p2hp dashboard --port 8750",
           [] { return dashboard(flags); })
      .option("--port", flags.port, 0, UINT16_MAX, "The port on 127.0.0.1 (default: any free one)")
      .flag("--no-open", flags.no_open, "Only print the link; start no browser");
}

}  // namespace p2hp::cli
