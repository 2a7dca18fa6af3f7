#include "tests/simulation/machine.hpp"

#include <utility>

namespace p2hp::simulation {

void Machine::after(Duration delay, Timeline::Action action) {
  timeline_.after(delay, [this, life = life_, action = std::move(action)]() mutable {
    if (life != life_ || !is_alive()) return;
    if (state_ == State::frozen) return overdue_.push_back(std::move(action));
    try {
      action();
    } catch (const PowerCut&) {
      power_off();
    }
  });
}

void Machine::start() {
  if (is_alive()) return;
  timeline_.tell(name_, "STARTS");
  state_ = State::running;
  for (const Timeline::Action& action : on_start) action();
}

void Machine::die(State state) {
  if (!is_alive()) return;
  timeline_.tell(name_, state == State::off ? "LOSES POWER" : "IS KILLED");
  state_ = state;
  ++life_;
  overdue_.clear();
  for (const Timeline::Action& action : on_death) action();
}

void Machine::freeze() {
  if (!is_running()) return;
  timeline_.tell(name_, "FREEZES");
  state_ = State::frozen;
  frozen_since_ = timeline_.now();
}

void Machine::thaw(bool clock_stood_still) {
  if (state_ != State::frozen) return;
  timeline_.tell(name_, "THAWS");
  state_ = State::running;
  if (clock_stood_still) clock_offset_ -= timeline_.now() - frozen_since_;
  for (Timeline::Action& action : std::exchange(overdue_, {})) after({}, std::move(action));
}

}  // namespace p2hp::simulation
