#include "tests/unit/fdtp/loopback.hpp"

#include <future>

#include "fdtp/tls/sockets.hpp"
#include "fdtp/values/frames.hpp"

namespace p2hp::test {
namespace {

constexpr Duration patience = 30s;
constexpr Service data_service{wire::DATAPOOL, Service::Channel::data};

struct Members {
  Members() {
    tls.add_identity(wire::DATAPOOL, issue_identity(authority, {wire::DATAPOOL, "server"}));
    tls.add_identity(wire::WORKER, issue_identity(authority, {wire::WORKER, "client"}));
    tls.offer(data_service);
  }

  Identity authority = make_authority();
  TlsContext tls{authority.certificate};
  Descriptor listener = listen_on({"127.0.0.1", 0});
};

std::string read_exactly(TlsStream& stream, std::size_t size) {
  std::string bytes(size, '\0');
  for (std::span<char> rest = bytes; !rest.empty();) {
    const std::size_t count = stream.try_read(rest);
    if (count == 0) stream.wait(patience, {});
    rest = rest.subspan(count);
  }
  return bytes;
}

}  // namespace

Streams connect_over_loopback() {
  static const Members members;
  const Address address{"127.0.0.1", local_port(members.listener.get())};
  auto client = std::async(std::launch::async, [&] {
    return members.tls.dial(wire::WORKER, data_service, {address.text()});
  });
  pollfd arrival{.fd = members.listener.get(), .events = POLLIN};
  wait_for({&arrival, 1}, patience, {});
  TlsStream server = members.tls.accept(accept_from(members.listener.get()));
  while (!server.try_handshake()) server.wait(patience, {});
  return {client.get(), std::move(server)};
}

std::string framed(const std::string& body) {
  std::string bytes;
  begin_frame(bytes, body.size());
  return bytes + body;
}

std::string read_frame(TlsStream& stream) {
  std::size_t size = 0;
  while (size == 0) {
    size = read_big_endian<frame_header_size>(read_exactly(stream, frame_header_size));
  }
  return read_exactly(stream, size);
}

}  // namespace p2hp::test
