#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "fdtp/messages/envelope.hpp"
#include "fdtp/tls/stream.hpp"

namespace p2hp::test {

/// A message channel that says just what the test tells it to, and heartbeats.
class Line {
 public:
  explicit Line(TlsStream stream);
  ~Line();

  /// Does nothing once the line has ended.
  void send(const wire::Message& message);

  /// The first message that is wanted; those before it are dropped. If the line ends first, or
  /// nothing comes for a minute, it is a `Failure` with the number 0 that says so.
  wire::Message await(const std::function<bool(const wire::Message&)>& wanted);

  wire::Message ask(wire::Message request);

  template <typename Answer, typename Request>
  Answer call(Request request) {
    return unwrap<Answer>(ask(wrap(std::move(request))));
  }

  /// Waits for the end, and returns its reason.
  std::string ending();

 private:
  void listen(const std::stop_token& stop);

  TlsStream stream_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<wire::Message> heard_;
  std::optional<wire::Failure> end_;
  std::uint64_t last_call_ = 100;
  std::jthread thread_;
};

}  // namespace p2hp::test
