#pragma once

#include <string>
#include <vector>

#include "fdtp/slot/protocol.hpp"
#include "fdtp/values/frames.hpp"

namespace p2hp {

/// A subtask program's end of its slot's socket. Calls block.
class SlotSocket {
 public:
  /// Throws unless a worker of this version has started the program.
  SlotSocket();

  /// Valid until the next call. Empty once the worker has closed the socket.
  std::optional<slot::Frame> receive();

  /// A long value goes ahead in parts, and the frame then has none of it.
  void send(slot::Frame frame);
  void send_parts(std::string_view bytes);

  /// Sends a request and returns the reply. A refusal is thrown.
  slot::Frame ask(const slot::Frame& request);

 private:
  void write(const slot::Frame& frame);

  FrameReader incoming_{slot::frame_limit()};
  std::vector<char> buffer_;
  std::string outgoing_;
};

}  // namespace p2hp
