#include "datapool/client/joining.hpp"

#include <array>

#include "datapool/client/caller.hpp"
#include "fdtp/messages/core.hpp"
#include "fdtp/tls/context.hpp"
#include "fdtp/values/frames.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool {
namespace {

TlsStream dial_pool(const TlsContext& tls, const wire::Token& token) {
  try {
    return tls.dial(wire::STRANGER, {wire::DATAPOOL, Service::Channel::joining},
                    addresses_in(token));
  } catch (const Error& error) {
    const char* another = "the invitation is of another pool; ask this one's owner for a new one";
    if (!error.retryable() && error.code() != ErrorCode::denied) throw;
    throw Error(error.code(), std::string(error.what()) + "; " +
                                  (error.retryable() ? Caller::usual_advice : another));
  }
}

}  // namespace

Admission join_pool(const wire::Token& token, const std::string& name, const std::string& key) {
  wire::Join request;
  request.set_secret(token.secret());
  request.set_name(name);
  request.set_public_key(public_key_of(key));
  std::string frame;
  append_frame(frame, wrap(std::move(request), 1));

  const TlsContext tls(TlsContext::Fingerprint{token.authority_fingerprint()});
  TlsStream stream = dial_pool(tls, token);
  stream.write_all(frame, silence_limit, {});

  FrameReader incoming(limits::worker_frame);
  std::array<char, 4096> buffer;
  while (true) {
    while (const auto body = incoming.next()) {
      if (!body->empty()) return {unwrap<wire::Joined>(parse_frame(*body)), stream.authority()};
    }
    const std::size_t size = stream.try_read(buffer);
    if (size == 0) stream.wait(silence_limit, {});
    incoming.feed({buffer.data(), size});
  }
}

}  // namespace p2hp::datapool
