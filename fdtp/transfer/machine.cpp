#include "fdtp/transfer/machine.hpp"

#include <fmt/format.h>
#include <p2hp/error.hpp>

#include <array>

#include "fdtp/values/text.hpp"

namespace p2hp::transfer {

std::string_view name_of(State state) {
  constexpr std::array<std::string_view, 5> names = {"IDLE", "SYN_SENT", "SYN_RECEV", "BEGIN_TRANS",
                                                     "FINISH_ONCE"};
  return names.at(static_cast<std::size_t>(state));
}

Side Machine::author_of(Way way) const {
  if (way == Way::sent) return side_;
  return side_ == Side::client ? Side::server : Side::client;
}

/// An end that waits for SYN_ACK or DONE may not abort, so ABORT never crosses DONE.
bool Machine::may_abort(Side author) const {
  if (state_ == State::IDLE) return false;
  if (!agreed_) return author == Side::server;
  return !ended_ || author != sender_;
}

std::optional<State> Machine::after(Way way, Frame frame) const {
  const auto when = [](bool allowed, State next) {
    return allowed ? std::optional(next) : std::nullopt;
  };
  if (owes_abort_) return when(way == Way::sent && frame == Frame::abort, State::IDLE);
  if (draining_) return when(way == Way::received, State::IDLE);

  const Side author = author_of(way);
  const State synchronising = way == Way::sent ? State::SYN_SENT : State::SYN_RECEV;
  const bool by_sender = agreed_ && !ended_ && author == sender_;
  const bool in_file = state_ == State::BEGIN_TRANS;
  switch (frame) {
    case Frame::syn:
      return when(state_ == State::IDLE && author == Side::client, synchronising);
    case Frame::syn_ack:
      return when(state_ != State::IDLE && !agreed_ && author == Side::server, synchronising);
    case Frame::begin:
      return when(by_sender && !in_file, State::BEGIN_TRANS);
    case Frame::data:
      return when(by_sender && in_file, State::BEGIN_TRANS);
    case Frame::finish:
      return when(by_sender && in_file, State::FINISH_ONCE);
    case Frame::end:
      return when(by_sender && !in_file, State::FINISH_ONCE);
    case Frame::wait:
      return when(ended_ && author != sender_, State::FINISH_ONCE);
    case Frame::done:
      return when(ended_ && author != sender_, State::IDLE);
    case Frame::abort:
      return when(may_abort(author), State::IDLE);
  }
  return std::nullopt;
}

void Machine::step(Way way, Frame frame) {
  const std::optional<State> next = after(way, frame);
  if (!next) {
    throw Error(ErrorCode::protocol,
                fmt::format("the frame {} has no place in the state {}",
                            in_quotes(std::string(1, static_cast<char>(frame))), name_of(state_)));
  }
  state_ = *next;
  agreed_ = state_ != State::IDLE && (agreed_ || frame == Frame::syn_ack);
  ended_ = state_ != State::IDLE && (ended_ || frame == Frame::end);
  if (frame != Frame::abort) return;
  const bool answers = draining_ || owes_abort_;
  draining_ = !answers && way == Way::sent;
  owes_abort_ = !answers && way == Way::received;
}

}  // namespace p2hp::transfer
