#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "fdtp/messages/envelope.hpp"
#include "fdtp/messages/event_loop.hpp"
#include "fdtp/tls/stream.hpp"
#include "fdtp/values/frames.hpp"

namespace p2hp {

/// One end of a message channel: frames, heartbeats and an orderly end, on the event loop.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  /// How often `tick` must be called.
  static constexpr Duration tick_interval = 500ms;

  struct Handlers {
    /// The handshake is done. It may call `release`.
    std::function<void(const TlsStream&)> on_greeted{};
    std::function<void(wire::Message&&)> on_message{};
    /// Comes at most once, and never after `close`.
    std::function<void(const Error&)> on_lost{};
  };

  /// Messages can be queued before there is a stream.
  Connection(EventLoop& loop, Handlers handlers) : loop_(loop), handlers_(std::move(handlers)) {}

  void start(TlsStream stream);

  /// Gives the stream up, for a data channel.
  TlsStream release();

  void send(const wire::Message& message);

  /// Sends what is queued and the reason, then waits a little for the peer to close: closing first
  /// would reset the connection, and the reason might never be read.
  void close(const std::optional<Error>& reason);

  /// Closes the socket at once, and tells nobody.
  void end();

  /// While paused it reads nothing, which slows the sender down.
  void set_paused(bool paused);

  /// Silence is counted in ticks, so that a process which was itself asleep blames nobody.
  void tick();

  /// Whether it can be forgotten.
  bool is_over() const { return phase_ == Phase::over; }

 private:
  enum class Phase { dialling, greeting, open, flushing, lingering, over };

  void pump();
  void pump_soon();
  void greet();
  void read();
  void write();
  void linger();
  void fail(const Error& why);

  EventLoop& loop_;
  Handlers handlers_;
  Phase phase_ = Phase::dialling;
  std::optional<TlsStream> stream_;
  std::optional<EventLoop::Watch> watch_;
  FrameReader incoming_{0};
  std::string outgoing_;
  std::size_t sent_ = 0;
  int ticks_since_heard_ = 0;
  int ticks_since_sent_ = 0;
  bool paused_ = false;
  bool pump_posted_ = false;
  bool may_have_input_ = true;
};

}  // namespace p2hp
