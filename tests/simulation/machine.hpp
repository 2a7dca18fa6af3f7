#pragma once

#include <string>
#include <vector>

#include "tests/simulation/timeline.hpp"

namespace p2hp::simulation {

/// Thrown from inside a core's call, to stop its machine in the middle of that call.
struct PowerCut {};

/// A PC with a clock of its own, which can stand still, jump, die and start again.
class Machine {
 public:
  enum class State {
    running,
    frozen,  ///< Its programs stand still.
    killed,  ///< Its programs are gone, and its kernel says so.
    off,     ///< Nothing answers.
  };

  Machine(Timeline& timeline, std::string name) : timeline_(timeline), name_(std::move(name)) {}

  const std::string& name() const { return name_; }
  State state() const { return state_; }
  bool is_running() const { return state_ == State::running; }
  bool is_alive() const { return is_running() || state_ == State::frozen; }
  Instant now() const { return timeline_.now() + clock_offset_; }

  /// Changes with every death.
  unsigned life() const { return life_; }

  /// Waits while the machine is frozen, and is forgotten if it dies first.
  void after(Duration delay, Timeline::Action action);

  /// Each runs at every start, or at every death.
  std::vector<Timeline::Action> on_start;
  std::vector<Timeline::Action> on_death;

  /// Each does nothing where it makes no sense.
  void start();
  void kill() { die(State::killed); }
  void power_off() { die(State::off); }
  void freeze();
  /// After a suspend the clock has stood still too; after SIGSTOP it has not.
  void thaw(bool clock_stood_still = false);
  void jump_clock(Duration forward) { clock_offset_ += forward; }

 private:
  void die(State state);

  Timeline& timeline_;
  std::string name_;
  State state_ = State::off;
  unsigned life_ = 0;
  Duration clock_offset_{};
  Instant frozen_since_{};
  std::vector<Timeline::Action> overdue_;
};

}  // namespace p2hp::simulation
