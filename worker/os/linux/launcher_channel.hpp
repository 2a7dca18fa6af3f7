#pragma once

#include <string>
#include <vector>

#include "worker/os/sandbox.hpp"

namespace p2hp::worker {

struct TaskRequest {
  std::vector<std::string> argv;
  std::vector<std::string> environment;
};

/// The descriptors that come with a `TaskRequest`.
struct TaskDescriptors {
  Descriptor spool;   ///< An empty file, for output that is too long for memory.
  Descriptor socket;  ///< The task's descriptor 3, if it gets one.
};

struct TaskReport {
  std::string failure;
  std::string output;
  std::string error_tail;
  bool spooled = false;  ///< The output is in the spool.
};

/// One end of the stream socket between a `Sandbox` and its launcher. The worker sends the options
/// and the launcher says that it is ready; then requests and reports alternate. Every call blocks.
/// Receiving throws if the other end has hung up or has sent an error instead.
class LauncherChannel {
 public:
  /// Where a launcher finds its end.
  static constexpr int launcher_descriptor = 3;

  explicit LauncherChannel(Descriptor socket) : socket_(std::move(socket)) {}

  int descriptor() const { return socket_.get(); }

  void send_options(const SandboxOptions& options);
  SandboxOptions receive_options();

  void send_ready();
  void receive_ready();

  void send_request(const TaskRequest& request, const Descriptor& spool, const Descriptor& socket);
  TaskRequest receive_request(TaskDescriptors& descriptors);

  void send_report(const TaskReport& report);
  TaskReport receive_report();

  /// Last words: they are lost if nobody listens any more.
  void send_error(const std::string& message) noexcept;

  /// Wakes both ends, for good. For any thread.
  void hang_up() noexcept;

 private:
  Descriptor socket_;
};

}  // namespace p2hp::worker
