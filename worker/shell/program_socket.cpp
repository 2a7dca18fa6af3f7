#include "worker/shell/program_socket.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>

namespace p2hp::worker {

Descriptor ProgramSocket::open() {
  std::array<int, 2> ends{};
  checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  socket_ = Descriptor(ends[0]);
  return Descriptor(ends[1]);
}

bool ProgramSocket::is_closed() const {
  pollfd request{.fd = socket_.get(), .events = POLLRDHUP};
  return ::poll(&request, 1, 0) > 0;
}

void ProgramSocket::flush() {
  if (unsent_.empty()) return;
  const ssize_t sent =
      ::send(socket_.get(), unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  if (sent >= 0) unsent_.erase(0, sent);
  if (sent < 0 && errno != EAGAIN) unsent_.clear();  // it is gone, but may have answered first
}

bool ProgramSocket::exchange(const Orders& orders, Instant until) {
  flush();
  const Duration time = until == never ? 1h : std::clamp<Duration>(until - Clock::now(), 0s, 1h);
  const int timeout = until == never ? -1 : int((time + 999us) / 1ms);
  std::array<pollfd, 2> requests = {
      {{.fd = socket_.get(), .events = short(unsent_.empty() ? POLLIN : POLLIN | POLLOUT)},
       {.fd = orders.bell(), .events = POLLIN}}};
  if (::poll(requests.data(), requests.size(), timeout) <= 0) return true;
  if (requests[1].revents != 0) orders.silence();
  if ((requests[0].revents & ~POLLOUT) == 0) return true;
  std::array<char, 64 * limits::kibibyte> buffer;
  const ssize_t size = ::recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (size > 0) incoming_.feed({buffer.data(), static_cast<std::size_t>(size)});
  return size > 0 || (size < 0 && errno == EAGAIN);
}

std::optional<slot::Frame> ProgramSocket::next() {
  const auto body = incoming_.next();
  return body ? std::optional(slot::parse(*body)) : std::nullopt;
}

}  // namespace p2hp::worker
