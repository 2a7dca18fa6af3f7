#include "worker/owner/linux/desktop_list.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "fdtp/values/text.hpp"
#include "worker/owner/linux/accounts.hpp"
#include "worker/owner/linux/system.hpp"

namespace p2hp::worker {
namespace {

struct Socket {
  fs::path path;
  unsigned number = 0;
  uid_t owner = 0;
  std::string id;
};

/// Those named `prefix` and a number. None if the folder is another user's.
std::vector<Socket> sockets_in(const fs::path& folder, std::string_view prefix) {
  std::vector<Socket> sockets;
  if (::access(folder.c_str(), R_OK) != 0) return sockets;
  for (const std::string& name : names_in(folder)) {
    if (!name.starts_with(prefix)) continue;
    const auto number = parse_number<unsigned>(name.substr(prefix.size()));
    const fs::path path = folder / name;
    struct stat status{};
    if (!number || ::stat(path.c_str(), &status) != 0 || !S_ISSOCK(status.st_mode)) continue;
    sockets.push_back(
        {path, *number, status.st_uid,
         fmt::format("{} {}.{}", path.native(), status.st_mtim.tv_sec, status.st_mtim.tv_nsec)});
  }
  return sockets;
}

/// Whether the display's lock names a server such as Xorg or Xvnc, and not a compositor.
bool has_server_of_its_own(const fs::path& root, unsigned display) {
  const int process =
      std::atoi(first_line_of(root / fmt::format("tmp/.X{}-lock", display)).c_str());
  const std::string program = first_line_of(root / fmt::format("proc/{}/comm", process));
  return program.starts_with('X') && program != "Xwayland";
}

/// Takes the session's display out of `displays`.
Desktop desktop_of(const fs::path& root, const GraphicalSession& session,
                   std::vector<Socket>& displays) {
  Desktop desktop{
      .id = session.path,
      .name = account_name(session.user) + (session.is_remote ? "'s remote desktop" : "'s desktop"),
      .user = session.user,
      .session = session};
  if (session.is_wayland) {
    const std::vector<Socket> sockets = sockets_in(runtime_folder(root, session.user), "wayland-");
    if (!sockets.empty()) desktop.compositor = sockets.front().path;
  } else if (session.display) {
    desktop.display = session.display;
  } else if (const auto own = std::ranges::find(displays, session.user, &Socket::owner);
             own != displays.end()) {
    desktop.display = own->number;
    displays.erase(own);
  }
  desktop.id += fmt::format(" {} {}", desktop.display.value_or(-1), desktop.compositor.native());
  return desktop;
}

}  // namespace

fs::path runtime_folder(const fs::path& root, uid_t user) {
  return root / "run/user" / std::to_string(user);
}

std::vector<Desktop> list_desktops(const fs::path& root,
                                   const std::vector<GraphicalSession>& sessions) {
  std::vector<Socket> displays = sockets_in(root / "tmp/.X11-unix", "X");
  std::set<uid_t> wayland_users;
  for (const GraphicalSession& session : sessions) {
    std::erase_if(displays, [&](const Socket& socket) { return socket.number == session.display; });
    if (session.is_wayland) wayland_users.insert(session.user);
  }
  std::vector<Desktop> desktops;
  for (const GraphicalSession& session : sessions) {
    Desktop desktop = desktop_of(root, session, displays);
    if (session.takes_input) desktops.push_back(std::move(desktop));
  }
  for (const std::string& name : names_in(root / "run/user")) {
    const auto user = parse_number<uid_t>(name);
    // A compositor inside a session gets its input from that.
    if (!user || std::ranges::count(sessions, *user, &GraphicalSession::user) > 0) continue;
    for (const Socket& socket : sockets_in(runtime_folder(root, *user), "wayland-")) {
      wayland_users.insert(*user);
      desktops.push_back(
          {.id = socket.id,
           .name = fmt::format("{}'s display wayland-{}", account_name(*user), socket.number),
           .user = *user,
           .compositor = socket.path});
    }
  }
  for (const Socket& socket : displays) {
    if (wayland_users.contains(socket.owner) && !has_server_of_its_own(root, socket.number))
      continue;
    desktops.push_back({.id = socket.id,
                        .name = fmt::format("display :{}", socket.number),
                        .user = socket.owner,
                        .display = socket.number});
  }
  return desktops;
}

}  // namespace p2hp::worker
