#include <algorithm>

#include "datapool/server/ledger/components/attendance.hpp"
#include "datapool/server/ledger/components/component_handlers.hpp"
#include "datapool/server/ledger/components/diagnostics.hpp"
#include "datapool/server/ledger/components/nodes.hpp"
#include "datapool/server/ledger/components/services.hpp"
#include "datapool/server/ledger/members/members.hpp"
#include "fdtp/control/nodes.pb.h"
#include "fdtp/control/selection.hpp"
#include "fdtp/control/text.hpp"
#include "fdtp/schema/node_state.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/pattern.hpp"

namespace p2hp::datapool {
namespace {

using Page = control::Page<control::NodeList>;
using Patterns = google::protobuf::RepeatedPtrField<control::Node>;

control::Node::State state_of(const wire::NodeState& node, bool connected, bool excluded) {
  switch (node.kind()) {
    case wire::NodeState::DRAINED:
      return connected && !node.emptied() ? control::Node::DRAINING : control::Node::DRAINED;
    case wire::NodeState::OFFLINE:
      return control::Node::OFFLINE;
    case wire::NodeState::DIAGNOSING:
      return control::Node::DIAGNOSING;
    default:
      return excluded ? control::Node::EXCLUDED : control::Node::IN_SERVICE;
  }
}

control::Node describe(Books& books, const std::string& worker) {
  const wire::NodeState state = nodes::find(books, worker).state();
  control::Node node;
  node.set_name(worker);
  node.set_connected(books.records.has(Key(Table::domains_of, worker)));
  node.set_state(
      state_of(state, node.connected(), books.records.has(Key(Table::excluded, worker))));
  node.set_reason(state.reason());
  if (is_withheld(state)) node.set_since(control::iso_date(state.since()));
  node.set_diagnostic_job(state.diagnostic_job());
  return node;
}

/// Plain names are looked up, so that a request about one worker does not read all.
nodes::Names candidates(Books& books, const Patterns& patterns) {
  const auto is_plain = [](const control::Node& pattern) {
    return pattern.has_name() && !has_wildcard(pattern.name());
  };
  if (patterns.empty() || !std::ranges::all_of(patterns, is_plain))
    return members::worker_names(books);
  std::set<std::string> names;
  for (const control::Node& pattern : patterns) {
    const std::string name = as_path(pattern.name());
    if (members::is_worker(books, name)) names.insert(name);
  }
  return {names.begin(), names.end()};
}

Outcome get_nodes(const Call& call, const control::GetNodes& request) {
  Page page(request);
  for (const std::string& worker : candidates(call.books, request.match())) {
    control::Node node = describe(call.books, worker);
    if (!page.matches(node)) continue;
    const bool is_passing =
        node.state() == control::Node::DRAINING || node.state() == control::Node::DIAGNOSING;
    if (is_passing && request.wait_seconds() > 0 && call.may_wait)
      return wait_for_topic(nodes::topic, request.wait_seconds());
    page.add(std::move(node));
  }
  return wrap(page.reply());
}

/// The reply shows the nodes as the action has left them.
control::NodeList act(Books& books, const auto& request, const auto& action) {
  Page page(request);
  nodes::Names workers = candidates(books, request.match());
  std::erase_if(workers,
                [&](const std::string& worker) { return !page.matches(describe(books, worker)); });
  action(workers);
  for (const std::string& worker : workers) page.add(describe(books, worker));
  return page.reply();
}

void check_reason(const std::string& reason) {
  if (reason.size() > limits::name_bytes)
    throw Error(ErrorCode::invalid, "a reason has at most 255 bytes");
}

control::NodeList drain(Books& books, const Peer&, const control::DrainNodes& request) {
  check_reason(request.reason());
  return act(books, request,
             [&](const nodes::Names& workers) { nodes::drain(books, workers, request.reason()); });
}

control::NodeList take_offline(Books& books, const Peer&,
                               const control::TakeNodesOffline& request) {
  check_reason(request.reason());
  diagnostics::check(request.diagnostic());
  return act(books, request, [&](const nodes::Names& workers) {
    nodes::take_offline(books, workers, request.reason(), request.diagnostic());
  });
}

control::NodeList readmit(Books& books, const Peer&, const control::ReadmitNodes& request) {
  diagnostics::check(request.diagnostic());
  if (request.force() && !request.diagnostic().empty())
    throw Error(ErrorCode::invalid, "force skips the diagnostic; say only one of the two");
  return act(books, request, [&](const nodes::Names& workers) {
    nodes::readmit(books, workers, {request.diagnostic(), request.force()});
  });
}

Outcome take_roll_call(const Call& call, const wire::RollCall& request) {
  if (request.whole()) {
    wire::Endpoint dispatcher;
    dispatcher.set_name(call.member.name);
    *dispatcher.mutable_addresses() = request.addresses();
    call.books.require_room();
    call.books.services->add_dispatcher(call.books, dispatcher, call.link);
  }
  attendance::record(call.books, call.member.name, request);
  return wrap(wire::Done());
}

}  // namespace

Handlers node_handlers() {
  return {handler(is_user, get_nodes), handler(is_owner, drain), handler(is_owner, take_offline),
          handler(is_owner, readmit), handler(is_dispatcher, take_roll_call)};
}

}  // namespace p2hp::datapool
