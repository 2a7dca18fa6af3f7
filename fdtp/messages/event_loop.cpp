#include "fdtp/messages/event_loop.hpp"

#include <asio/executor_work_guard.hpp>
#include <asio/io_context.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/post.hpp>
#include <asio/signal_set.hpp>
#include <asio/steady_timer.hpp>
#include <list>

namespace p2hp {

namespace {

void await_signal(asio::signal_set& signals, EventLoop::Action action) {
  signals.async_wait([&signals, action = std::move(action)](std::error_code cancelled, int) {
    if (cancelled) return;
    action();
    await_signal(signals, action);
  });
}

}  // namespace

struct EventLoop::State {
  asio::io_context context{1};
  asio::executor_work_guard<asio::io_context::executor_type> work{context.get_executor()};
  std::list<asio::signal_set> signals;
};

EventLoop::EventLoop() : state_(std::make_unique<State>()) {}
EventLoop::~EventLoop() = default;

void EventLoop::run() {
  state_->context.run();
}

void EventLoop::stop() {
  state_->context.stop();
}

void EventLoop::post(Action action) {
  asio::post(state_->context, std::move(action));
}

void EventLoop::on_signals(std::initializer_list<int> numbers, Action action) {
  asio::signal_set& signals = state_->signals.emplace_back(state_->context);
  for (const int number : numbers) signals.add(number);
  await_signal(signals, std::move(action));
}

struct EventLoop::Timer::State {
  asio::steady_timer timer;
  Action action;
  Instant armed_for = never;
};

EventLoop::Timer::Timer(EventLoop& loop, Action action)
    : state_(new State{asio::steady_timer(loop.state_->context), std::move(action)}) {}

EventLoop::Timer::~Timer() = default;

void EventLoop::Timer::ring_by(Instant time) {
  if (time >= state_->armed_for) return;
  state_->armed_for = time;
  state_->timer.expires_at(time);
  state_->timer.async_wait([weak = std::weak_ptr(state_)](std::error_code cancelled) {
    const auto state = weak.lock();
    if (cancelled || !state) return;
    state->armed_for = never;
    state->action();
  });
}

struct EventLoop::Watch::State : std::enable_shared_from_this<State> {
  using Stream = asio::posix::stream_descriptor;

  State(asio::io_context& context, int descriptor, Action on_ready)
      : stream(context, descriptor), action(std::move(on_ready)) {}

  void await(Stream::wait_type readiness, bool State::* waiting) {
    if (std::exchange(this->*waiting, true)) return;
    stream.async_wait(readiness, [weak = weak_from_this(), waiting](std::error_code) {
      const auto state = weak.lock();
      if (!state) return;
      (*state).*waiting = false;
      state->action();
    });
  }

  Stream stream;
  Action action;
  bool reading = false;
  bool writing = false;
};

EventLoop::Watch::Watch(EventLoop& loop, int descriptor, Action action)
    : state_(std::make_shared<State>(loop.state_->context, descriptor, std::move(action))) {}

EventLoop::Watch::~Watch() {
  state_->stream.release();
}

void EventLoop::Watch::await_readable() {
  state_->await(State::Stream::wait_read, &State::reading);
}

void EventLoop::Watch::await_writable() {
  state_->await(State::Stream::wait_write, &State::writing);
}

}  // namespace p2hp
