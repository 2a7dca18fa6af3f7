#include <algorithm>

#include "apps/p2hp/manage/commands.hpp"
#include "datapool/client/control_calls.hpp"
#include "fdtp/control/nodes.pb.h"
#include "fdtp/control/text.hpp"
#include "fdtp/values/pattern.hpp"

namespace p2hp::cli {
namespace {

using Node = control::Node;

struct Given {
  std::string name;
  std::vector<std::string> more_names;
  std::string reason;
  std::string diagnostic;
  bool force = false;
  bool wait = false;
  bool detach = false;
  bool json = false;
} given;

std::vector<std::string> names() {
  std::vector<std::string> all = given.more_names;
  all.push_back(given.name);
  return all;
}

template <typename Request>
Request about_the_named() {
  Request request;
  for (const std::string& name : names()) request.add_match()->set_name(name);
  return request;
}

/// If one is not there, none is changed.
void require_all(datapool::Session& session) {
  const auto list = datapool::control_calls::read_all<control::NodeList>(
      session, about_the_named<control::GetNodes>());
  for (const std::string& name : names()) {
    if (std::ranges::any_of(list.nodes(),
                            [&](const Node& node) { return matches(name, node.name()); }))
      continue;
    throw Error(ErrorCode::not_found,
                "nobody named " + printable(name) + " has joined as a worker; see `p2hp workers`");
  }
}

template <typename Request>
control::NodeList change(datapool::Session& session, Request request) {
  require_all(session);
  return session.call<control::NodeList>(std::move(request));
}

/// Until none of them is in that state any more.
control::NodeList wait_while(datapool::Session& session, control::NodeList list, Node::State state,
                             const char* news) {
  const auto is_waited_for = [&](const Node& node) { return node.state() == state; };
  if (std::ranges::none_of(list.nodes(), is_waited_for)) return list;
  fmt::print(stderr, "{}\n", news);
  auto request = about_the_named<control::GetNodes>();
  for (Node& pattern : *request.mutable_match()) pattern.set_state(state);
  request.set_wait_seconds(control::longest_wait_seconds);
  while (!session.call<control::NodeList>(request).nodes().empty()) continue;
  return datapool::control_calls::read_all<control::NodeList>(session,
                                                              about_the_named<control::GetNodes>());
}

Row row_of(const Node& node) {
  std::string state = in_lower_case(Node::State_Name(node.state()));
  std::ranges::replace(state, '_', ' ');
  return {node.name(), state, node.connected() ? "yes" : "no", or_dash(node.since()),
          node.reason()};
}

int report(const control::NodeList& list) {
  return report_objects(list, list.nodes(), given.json,
                        {"NAME", "STATE", "CONNECTED", "SINCE", "REASON"}, row_of,
                        "the pool has no workers; `p2hp invite` makes an invitation for one");
}

int list_nodes() {
  datapool::Session session = connect_to_real_pool();
  auto list = datapool::control_calls::read_all<control::NodeList>(session, control::GetNodes());
  return report(list);
}

int drain() {
  datapool::Session session = connect_as_owner("drain");
  auto request = about_the_named<control::DrainNodes>();
  request.set_reason(given.reason);
  const control::NodeList list = change(session, request);
  if (!given.wait) return report(list);
  return report(wait_while(session, list, Node::DRAINING, "waiting for running tasks to finish"));
}

int take_offline() {
  datapool::Session session = connect_as_owner("offline", "take workers offline");
  auto request = about_the_named<control::TakeNodesOffline>();
  request.set_reason(given.reason);
  request.set_diagnostic(given.diagnostic);
  return report(change(session, request));
}

int readmit() {
  datapool::Session session = connect_as_owner("readmit");
  auto request = about_the_named<control::ReadmitNodes>();
  request.set_diagnostic(given.diagnostic);
  request.set_force(given.force);
  control::NodeList list = change(session, request);
  if (given.detach) return report(list);
  list = wait_while(session, list, Node::DIAGNOSING,
                    "waiting for a diagnostic job, which runs once the PC is on and free; it goes "
                    "on after Ctrl-C");
  report(list);
  const auto failed = std::ranges::find(list.nodes(), Node::OFFLINE, &Node::state);
  if (failed == list.nodes().end()) return 0;
  std::fflush(stdout);
  throw Error(
      ErrorCode::failed,
      fmt::format("{} stays offline; `p2hp logs {}` shows what its diagnostic printed. Mend "
                  "the PC and readmit it again, or skip the diagnostic with --force",
                  failed->name(), failed->diagnostic_job()));
}

}  // namespace

void add_node_state_commands(Command& p2hp) {
  const auto about_workers = [&](const std::string& name, const std::string& summary,
                                 const std::string& example, Command::Action action) {
    return p2hp.add(name, summary, "p2hp " + name + " " + example, std::move(action))
        .option("NAME", given.name, "As `p2hp workers` lists it, or a pattern such as 'lab-*'")
        .option("MORE", given.more_names, "Further workers")
        .json_flag(given.json);
  };
  const char* const reason_help = "Shown with the worker, also to its owner";
  about_workers("drain", "Let a worker finish its running tasks, and give it no others",
                "pc7 --reason 'new disk' --wait", drain)
      .option("--reason", given.reason, reason_help)
      .flag("--wait", given.wait, "Return once it has no task left");
  about_workers("offline", "Take a worker's tasks from it at once, until a diagnostic readmits it",
                "pc7 --reason 'overheats'", take_offline)
      .option("--reason", given.reason, reason_help)
      .option("--diagnostic", given.diagnostic, "A line for sh that must then succeed on it");
  about_workers("readmit", "Give work again to a worker that is drained, offline or excluded",
                "pc7 --diagnostic 'nvidia-smi'", readmit)
      .option("--diagnostic", given.diagnostic, "A line for sh that must first succeed on it")
      .flag("--force", given.force, "Run no diagnostic")
      .flag("--detach", given.detach, "Do not wait for the diagnostic");
  p2hp.add("nodes", "List which workers are in service, and why the others are not", "p2hp nodes",
           list_nodes)
      .json_flag(given.json);
}

}  // namespace p2hp::cli
