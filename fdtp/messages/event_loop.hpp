#pragma once

#include <functional>
#include <initializer_list>
#include <memory>

#include "fdtp/values/time.hpp"

namespace p2hp {

/// Asio, behind an interface that compiles quickly. Everything runs on the thread in `run`.
class EventLoop {
 public:
  using Action = std::function<void()>;

  EventLoop();
  ~EventLoop();

  /// Returns after `stop`. An exception from an action passes through.
  void run();

  /// These two are for any thread.
  void stop();
  void post(Action action);

  void on_signals(std::initializer_list<int> numbers, Action action);

  /// No action runs once its Timer or Watch is destroyed.
  class Timer {
   public:
    Timer(EventLoop& loop, Action action);
    ~Timer();

    /// The action runs once, at the earliest time that was asked for since it last ran.
    void ring_by(Instant time);

   private:
    struct State;
    std::shared_ptr<State> state_;
  };

  /// Must be destroyed before its descriptor is closed.
  class Watch {
   public:
    Watch(EventLoop& loop, int descriptor, Action action);
    ~Watch();

    /// Each makes the action run once.
    void await_readable();
    void await_writable();

   private:
    struct State;
    std::shared_ptr<State> state_;
  };

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace p2hp
