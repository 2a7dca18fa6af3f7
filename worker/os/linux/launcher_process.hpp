#pragma once

#include <sys/types.h>

#include "worker/os/linux/launcher_channel.hpp"

namespace p2hp::worker {

/// The `argv[0]` that tells this executable to be a launcher, and the name that `ps` shows.
inline constexpr const char* launcher_name = "p2hp-launcher";

/// A launcher as the worker holds it: a child of the calling thread.
class LauncherProcess {
 public:
  LauncherProcess();
  LauncherProcess(const LauncherProcess&) = delete;
  LauncherProcess& operator=(const LauncherProcess&) = delete;
  /// Hangs up, and waits until the launcher has ended its task's processes and itself.
  ~LauncherProcess();

  LauncherChannel& channel() { return channel_; }

 private:
  LauncherChannel channel_{Descriptor()};
  pid_t id_ = 0;
};

}  // namespace p2hp::worker
