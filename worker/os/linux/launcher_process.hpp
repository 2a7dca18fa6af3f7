#pragma once

#include <sys/types.h>

#include "worker/os/linux/launcher_channel.hpp"

namespace p2hp::worker {

/// The `argv[0]` that tells this executable to be a launcher, and the name that `ps` shows.
inline constexpr const char* launcher_name = "p2hp-launcher";

/// The same for the parent of all launchers of idle priority. They have to be in one session: with
/// one each, their least shares of the CPU would add up to a fifth of a PC with 16 cores.
inline constexpr const char* nursery_name = "p2hp-nursery";

/// A launcher as the worker holds it: a child of the calling thread, or of the nursery.
class LauncherProcess {
 public:
  explicit LauncherProcess(bool idle_priority);
  LauncherProcess(const LauncherProcess&) = delete;
  LauncherProcess& operator=(const LauncherProcess&) = delete;
  /// Hangs up, and waits until the launcher has ended its task's processes and itself.
  ~LauncherProcess();

  LauncherChannel& channel() { return channel_; }

 private:
  LauncherChannel channel_{Descriptor()};
  pid_t id_ = 0;
  Descriptor lifeline_;  ///< In place of the id: a pipe that the launcher holds open.
};

/// Makes this process the nursery, until the worker hangs up. Returns in each launcher it starts.
void run_nursery(LauncherChannel& channel);

}  // namespace p2hp::worker
