#pragma once

#include <mutex>

#include "tests/fixtures/process.hpp"
#include "worker/owner/watcher.hpp"

namespace p2hp::test {

/// A PC whose probes see only what the test puts under its root. It starts with no terminal, no
/// desktop and no battery, an idle time of a second, and no limit on other programs' CPU use.
class Desk {
 public:
  Desk();
  ~Desk();

  const fs::path& root() const { return root_.path(); }
  const Home& home() const { return home_; }
  fs::path system_bus() const { return root_ / "run/dbus/system_bus_socket"; }
  fs::path runtime_folder(uid_t user) const { return root_ / "run/user" / std::to_string(user); }

  /// Shows a real file under the root, at the same path.
  void show(const fs::path& file) const;
  void prefer(std::string_view key, const std::string& value) const;

  /// Starts the watcher, as that of a worker that runs tasks.
  void watch(bool always = false);

  worker::Wishes wishes() const;

  /// Waits for the verdict. Returns "" once it has come, and otherwise describes the present one.
  std::string await(worker::Rest rest, std::string_view part_of_why = "") const;

  /// How often the watcher has called back.
  unsigned changes() const;

 private:
  TemporaryFolder root_;
  Home home_{root_ / "home"};
  mutable std::mutex mutex_;
  worker::Wishes wishes_;
  unsigned changes_ = 0;
  std::optional<worker::OwnerWatcher> watcher_;
};

/// A real pseudo-terminal, as sshd opens for a login.
class PseudoTerminal {
 public:
  explicit PseudoTerminal(const Desk& desk);

  /// Makes it look as if the last key was pressed an hour ago.
  void age() const;
  void type() const;
  void print() const;

 private:
  Descriptor keyboard_;
  Descriptor program_;
};

/// Xvfb, which admits only those who have its cookie.
class XServer {
 public:
  explicit XServer(const Desk& desk);
  ~XServer();

  const std::string& display() const { return display_; }
  const Process& process() const { return *process_; }

  /// Starts a program of the session, whose environment names the cookie's file.
  void start_session();
  void move_mouse();

 private:
  Command client(std::vector<std::string> argv) const;

  const Desk& desk_;
  TemporaryFolder folder_;
  std::optional<Process> process_;
  std::optional<Process> session_;
  std::string display_;
};

}  // namespace p2hp::test
