#pragma once

#include <functional>
#include <variant>
#include <vector>

#include "datapool/server/ledger/books.hpp"
#include "fdtp/messages/envelope.hpp"

/// How the ledger serves the requests that travel in `Message.enclosed`.
namespace p2hp::datapool {

/// One run of a request, inside a transaction of its own.
struct Call {
  Books& books;
  const Peer& member;
  LinkId link;
  /// What a handler changes in it is kept for its next run.
  wire::Message& request;
  /// False once the limit of its first `Wait` is over. The handler must then answer.
  bool may_wait = true;
};

/// Has a request run again at the end of a batch for which `is_over` holds, or at the limit. What
/// the handler has written stays. The wait ends with its link.
struct Wait {
  Duration limit{};
  std::function<bool(const Books&)> is_over{};
};

/// Each is for at most a request's `wait_seconds`. A topic is one of `Books::changed_topics`.
Wait wait_for_topic(std::string topic, std::uint32_t seconds);
Wait wait_for_change(JobId job, std::uint32_t seconds);
Wait wait_for_end(Records& records, JobId job, std::uint32_t seconds);

using Outcome = std::variant<wire::Message, Wait>;

struct Handler {
  const google::protobuf::Descriptor* kind;
  bool (*allows)(wire::Role);
  std::function<Outcome(const Call&)> serve;
};
using Handlers = std::vector<Handler>;

inline bool is_owner(wire::Role role) {
  return role == wire::OWNER;
}

inline bool is_dispatcher(wire::Role role) {
  return role == wire::DISPATCHER;
}

inline bool is_datapool(wire::Role role) {
  return role == wire::DATAPOOL;
}

/// For a request that never waits.
template <typename Request, typename Answer>
Handler handler(bool (*allows)(wire::Role), Answer (*answer)(Books&, const Peer&, const Request&)) {
  return {Request::descriptor(), allows, [answer](const Call& call) -> Outcome {
            return wrap(answer(call.books, call.member, disclose<Request>(call.request)));
          }};
}

template <typename Request>
Handler handler(bool (*allows)(wire::Role), Outcome (*serve)(const Call&, const Request&)) {
  return {Request::descriptor(), allows,
          [serve](const Call& call) { return serve(call, disclose<Request>(call.request)); }};
}

/// Null if no handler takes the request from that role.
const Handler* find_handler(wire::Role role, const wire::Message& request);

}  // namespace p2hp::datapool
