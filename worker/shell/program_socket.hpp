#pragma once

#include "fdtp/slot/protocol.hpp"
#include "fdtp/values/frames.hpp"
#include "worker/shell/orders.hpp"

namespace p2hp::worker {

/// The worker's end of a slot's socket. It never blocks on the program.
class ProgramSocket {
 public:
  /// Makes the pair, and returns the program's end.
  Descriptor open();

  bool is_closed() const;

  void send(const slot::Frame& frame) { slot::append(unsent_, frame); }
  bool has_sent_all() const { return unsent_.empty(); }

  /// Sends what it can, and waits for bytes, for the orders' bell or until the time. False at the
  /// socket's end.
  bool exchange(const Orders& orders, Instant until);

  /// The next frame that has arrived, valid until the next call. Throws for a malformed one.
  std::optional<slot::Frame> next();

 private:
  void flush();

  Descriptor socket_;
  std::string unsent_;
  FrameReader incoming_{slot::frame_limit()};
};

}  // namespace p2hp::worker
