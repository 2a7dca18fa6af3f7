#pragma once

#include <optional>
#include <string_view>

namespace p2hp::transfer {

enum class State { IDLE, SYN_SENT, SYN_RECEV, BEGIN_TRANS, FINISH_ONCE };

/// The first byte of a frame's body on the data channel.
enum class Frame : char {
  syn = 'S',
  syn_ack = 'A',
  begin = 'B',
  data = 'D',
  finish = 'F',
  end = 'E',
  wait = 'W',
  done = 'K',
  abort = 'X',
};

enum class Side { client, server };
enum class Way { sent, received };

std::string_view name_of(State state);

/// The state of a data channel. Both ends run this machine over every frame that they send or
/// receive, so they pass through the same transitions. It does no I/O.
class Machine {
 public:
  explicit Machine(Side side) : side_(side) {}

  State state() const { return state_; }

  /// Whether this end has aborted, and drops all frames up to the other end's ABORT.
  bool is_draining() const { return draining_; }

  /// Whether the other end has aborted, and waits for this end's ABORT.
  bool owes_abort() const { return owes_abort_; }

  /// Says who sends the files of the transfer that a SYN has just opened.
  void set_sender(Side sender) { sender_ = sender; }
  bool is_receiver() const { return sender_ != side_; }

  /// Makes the transition. Throws, and changes nothing, if the frame has no place here.
  void step(Way way, Frame frame);

 private:
  /// Empty if the frame is not allowed.
  std::optional<State> after(Way way, Frame frame) const;
  bool may_abort(Side author) const;
  Side author_of(Way way) const;

  Side side_;
  Side sender_ = Side::client;
  State state_ = State::IDLE;
  bool agreed_ = false;  // SYN_ACK has passed
  bool ended_ = false;   // END has passed
  bool draining_ = false;
  bool owes_abort_ = false;
};

}  // namespace p2hp::transfer
