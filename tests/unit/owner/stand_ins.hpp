#pragma once

#include <unistd.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "fdtp/values/time.hpp"
#include "tests/fixtures/process.hpp"

struct sd_bus_message;

namespace p2hp::test {

struct Login {
  std::string type = "x11";
  std::string kind = "user";  ///< logind's Class.
  std::string display{};
  uid_t user = ::geteuid();
  bool is_remote = false;
  bool is_active = true;
  bool is_locked = false;
  bool is_idle = false;
  Instant hint_changed{};
};

/// A real D-Bus daemon, on which a stand-in answers as logind, GNOME or a screen saver would.
class StandInBus {
 public:
  /// Only root can name another `user`, and the daemon then admits only that one.
  StandInBus(const fs::path& socket, const std::string& service, uid_t user = ::geteuid());

  void set_logins(std::vector<Login> logins);
  void set_quiet(Duration quiet) { quiet_millis_ = quiet / 1ms; }
  const Process& daemon() const { return daemon_; }

 private:
  void serve(const std::stop_token& stop, const fs::path& socket, const std::string& service,
             uid_t user);
  int answer(sd_bus_message* call);

  Process daemon_;
  std::mutex mutex_;
  std::vector<Login> logins_;
  std::atomic<bool> has_news_ = false;
  std::atomic<bool> is_up_ = false;
  std::atomic<std::uint64_t> quiet_millis_ = 0;
  std::jthread thread_;
};

/// A Wayland server that has a seat and ext-idle-notify.
class StandInCompositor {
 public:
  explicit StandInCompositor(const fs::path& socket);

  void set_idle(bool idle) { is_idle_ = idle; }

 private:
  std::atomic<bool> is_idle_ = false;
  std::jthread thread_;
};

}  // namespace p2hp::test
