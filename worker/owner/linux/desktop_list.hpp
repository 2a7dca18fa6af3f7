#pragma once

#include "worker/owner/linux/logind.hpp"

namespace p2hp::worker {

/// A desktop that a person may be using.
struct Desktop {
  std::string id;    ///< The same for as long as it lasts.
  std::string name;  ///< Safe to show.
  uid_t user = 0;
  std::optional<unsigned> display;  ///< Of an X server that gets all the input, so not Xwayland.
  fs::path compositor;              ///< A Wayland socket.
  /// Empty for one that is known only by its socket, as a VNC server's may be. It may be dead.
  std::optional<GraphicalSession> session;
};

/// The sessions that take input, and the X11 and Wayland servers that belong to no session.
std::vector<Desktop> list_desktops(const fs::path& root,
                                   const std::vector<GraphicalSession>& sessions);

fs::path runtime_folder(const fs::path& root, uid_t user);

}  // namespace p2hp::worker
