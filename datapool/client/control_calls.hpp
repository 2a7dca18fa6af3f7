#pragma once

#include <functional>

#include "datapool/client/session.hpp"
#include "fdtp/control/encodings.hpp"

/// Control messages whose types are known only at run time.
namespace p2hp::datapool::control_calls {

/// `answered` runs on the session's thread, and gives the answer to `reply_in`.
void ask(Session& session, control::Message& request, Caller::Answered answered);

/// Throws the failure, if that is what the answer holds.
std::unique_ptr<control::Message> reply_in(const control::Message& request,
                                           const wire::Message& answer);

std::unique_ptr<control::Message> call(Session& session, control::Message& request);

/// Asks for further pages until the reply has all that its `total` counts.
template <typename Request, typename Reply>
void read_rest(Session& session, Request request, Reply& reply) {
  const control::Field& list = *control::list_in(*Reply::descriptor());
  for (std::uint64_t known = 0;
       (known = control::count_of(reply, list)) < reply.total() && known > request.offset();) {
    request.set_offset(known);
    reply.MergeFrom(session.call<Reply>(request));
  }
}

template <typename Reply>
Reply read_all(Session& session, const auto& request) {
  auto reply = session.call<Reply>(request);
  read_rest(session, request, reply);
  return reply;
}

/// JSON or XML in, and the same out.
std::string call_in_text(Session& session, std::string_view text, control::Layout layout = {});

}  // namespace p2hp::datapool::control_calls
