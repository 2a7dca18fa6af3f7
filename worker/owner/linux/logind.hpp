#pragma once

#include <sys/types.h>

#include <optional>

#include "fdtp/posix/files.hpp"
#include "fdtp/values/time.hpp"
#include "worker/owner/linux/bus.hpp"

namespace p2hp::worker {

/// A graphical session, as logind describes it.
struct GraphicalSession {
  std::string path;
  uid_t user = 0;
  bool is_wayland = false;
  std::optional<unsigned> display;  ///< Of X11. Not every display manager tells.
  bool is_remote = false;
  /// False for a login screen, and for a session that is closing or has been switched away from.
  bool takes_input = true;
  bool is_locked = false;
  bool is_idle = false;
  std::optional<Instant> hint_changed;  ///< Empty if the desktop has never said whether it is idle.
};

class Logind {
 public:
  /// Uses `$DBUS_SYSTEM_BUS_ADDRESS`, or the system bus under `root`.
  explicit Logind(const fs::path& root);

  /// Whether that bus may exist. Finding out loads no library.
  static bool may_be_there(const fs::path& root);

  /// Terminals' sessions are left out: logind judges them by the stamps that `TerminalProbe` reads.
  std::vector<GraphicalSession> graphical_sessions();

  /// Whether it has announced a change since the last call.
  bool has_news() { return bus_.has_news(); }

 private:
  Bus bus_;
};

}  // namespace p2hp::worker
