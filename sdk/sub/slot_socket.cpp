#include "sdk/sub/slot_socket.hpp"

#include <fcntl.h>

#include <cstdlib>

#include "fdtp/posix/descriptor.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp {

SlotSocket::SlotSocket() : buffer_(64 * limits::kibibyte) {
  const char* version = std::getenv(slot::version_variable);
  if (version == nullptr) {
    throw Error(ErrorCode::invalid,
                "this is a subtask program, which a P2HP worker runs; start its main task instead");
  }
  if (std::string_view(version) != slot::version) {
    throw Error(ErrorCode::protocol,
                "this subtask program and its worker are of different P2HP versions");
  }
  checked(::fcntl(slot::socket_descriptor, F_SETFD, FD_CLOEXEC), "the slot's socket is missing");
}

std::optional<slot::Frame> SlotSocket::receive() {
  while (true) {
    if (const auto body = incoming_.next()) return slot::parse(*body);
    const std::size_t size = read_some(slot::socket_descriptor, buffer_);
    if (size == 0) return std::nullopt;
    incoming_.feed({buffer_.data(), size});
  }
}

void SlotSocket::write(const slot::Frame& frame) {
  outgoing_.clear();
  slot::append(outgoing_, frame);
  write_all(slot::socket_descriptor, outgoing_);
}

void SlotSocket::send_parts(std::string_view bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += slot::part_bytes) {
    write({slot::Kind::part, 0, bytes.substr(at, slot::part_bytes)});
  }
}

void SlotSocket::send(slot::Frame frame) {
  if (frame.value.size() > slot::part_bytes) send_parts(std::exchange(frame.value, {}));
  write(frame);
}

slot::Frame SlotSocket::ask(const slot::Frame& request) {
  write(request);
  const std::optional<slot::Frame> answer = receive();
  if (!answer) throw Error(ErrorCode::unavailable, "the worker has closed the slot's socket");
  if (answer->kind == slot::Kind::reply) return *answer;
  throw Error(static_cast<ErrorCode>(answer->number), std::string(answer->value));
}

}  // namespace p2hp
