#pragma once

#include <csignal>
#include <map>

namespace p2hp::cli {

/// Gives the handler Ctrl-C and the other signals that end a command, but not those that are
/// ignored. Each is caught once, so a second one ends the command at once.
class CaughtSignals {
 public:
  explicit CaughtSignals(void (*handler)(int));
  CaughtSignals(const CaughtSignals&) = delete;
  ~CaughtSignals() { release(); }

  /// They act as they did before.
  void release();

 private:
  std::map<int, struct sigaction> earlier_;
};

/// While it lives, those signals are only noted, so that processes on workers can be ended first.
/// The destructor then lets the signal end the command.
class Interruption {
 public:
  Interruption();
  ~Interruption();

  /// 0 if none has come.
  static int signal();

 private:
  CaughtSignals caught_;
};

}  // namespace p2hp::cli
