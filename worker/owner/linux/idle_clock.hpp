#pragma once

#include <functional>

#include "fdtp/posix/files.hpp"
#include "fdtp/values/time.hpp"

/// Opening a clock throws if the desktop has no such thing: `ErrorCode::not_found` if nobody
/// listens. Both opening and reading may block for as long as the desktop is frozen.
namespace p2hp::worker {

/// Says how long a desktop has had no input, and throws once the connection is lost.
using IdleClock = std::function<Duration()>;

/// Through the X server's screen-saver extension, with the cookie that this user's programs use.
IdleClock open_x11_clock(const fs::path& root, unsigned display);

/// Through ext-idle-notify. It counts from now at the earliest.
IdleClock open_wayland_clock(const fs::path& socket);

}  // namespace p2hp::worker
