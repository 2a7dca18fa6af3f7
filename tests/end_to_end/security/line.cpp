#include "tests/end_to_end/security/line.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "fdtp/values/frames.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::test {
namespace {

constexpr Duration patience = 1min;

}  // namespace

Line::Line(TlsStream stream)
    : stream_(std::move(stream)), thread_([this](const std::stop_token& stop) {
        try {
          listen(stop);
        } catch (const Error& error) {
          const std::scoped_lock lock(mutex_);
          end_ = to_wire(error);
          changed_.notify_all();
        }
      }) {}

Line::~Line() {
  ::shutdown(stream_.socket(), SHUT_RDWR);
}

void Line::listen(const std::stop_token& stop) {
  FrameReader frames(limits::frame);
  std::array<char, 4096> buffer{};
  for (Instant next_beat = Clock::now() + 1s; !stop.stop_requested();) {
    pollfd request{.fd = stream_.socket(), .events = POLLIN};
    ::poll(&request, 1, 200);
    const std::scoped_lock lock(mutex_);
    while (const std::size_t size = stream_.try_read(buffer)) {
      frames.feed({buffer.data(), size});
      while (const auto body = frames.next()) {
        if (body->empty()) continue;
        wire::Message message = parse_frame(*body);
        if (message.has_failure() && message.call() == 0) throw from_wire(message.failure());
        heard_.push_back(std::move(message));
        changed_.notify_all();
      }
    }
    if (Clock::now() < next_beat) continue;
    stream_.write_all(std::string(frame_header_size, '\0'), patience, stop);
    next_beat = Clock::now() + 1s;
  }
}

void Line::send(const wire::Message& message) {
  std::string frame;
  append_frame(frame, message);
  const std::scoped_lock lock(mutex_);
  try {
    if (!end_) stream_.write_all(frame, patience, {});
  } catch (const Error&) {
    return;  // the reader finds the reason
  }
}

wire::Message Line::await(const std::function<bool(const wire::Message&)>& wanted) {
  const Instant limit = Clock::now() + patience;
  std::unique_lock lock(mutex_);
  while (changed_.wait_until(lock, limit, [this] { return end_ || !heard_.empty(); })) {
    if (heard_.empty()) return wrap(*end_);
    wire::Message message = std::move(heard_.front());
    heard_.pop_front();
    if (wanted(message)) return message;
  }
  return wrap(to_wire(Error(ErrorCode::failed, "the line is still open, and nothing came")));
}

wire::Message Line::ask(wire::Message request) {
  request.set_call(++last_call_);
  send(request);
  return await([&](const wire::Message& answer) { return answer.call() == request.call(); });
}

std::string Line::ending() {
  return await([](const wire::Message&) { return false; }).failure().message();
}

}  // namespace p2hp::test
