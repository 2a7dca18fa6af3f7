#include "datapool/server/ledger/components/nodes.hpp"

#include "datapool/server/ledger/components/diagnostics.hpp"
#include "datapool/server/ledger/components/events.hpp"
#include "datapool/server/ledger/components/worker_groups.hpp"
#include "datapool/server/ledger/members/exclusions.hpp"
#include "fdtp/schema/node_state.hpp"

namespace p2hp::datapool::nodes {
namespace {

using State = wire::NodeState;

void tell(Books& books, const std::string& kind, const Names& workers, const std::string& what,
          const std::string& reason) {
  if (reason.empty()) return events::append_for_workers(books, kind, workers, what);
  events::append_for_workers(books, kind, workers, what + " (" + reason + ")",
                             {{"reason", reason}});
}

/// Empty if it needs none.
std::string diagnostic_for(const std::string& worker, const record::Node& node,
                           const WorkerGroups& groups, const Readmission& how) {
  if (how.force) return {};
  for (const std::string& line :
       {how.diagnostic, node.diagnostic(), groups.diagnostic_of(worker)}) {
    if (!line.empty()) return line;
  }
  return node.state().kind() == State::OFFLINE ? diagnostics::built_in : "";
}

}  // namespace

record::Node find(Books& books, const std::string& worker) {
  return books.records.get_or_blank<record::Node>(Key(Table::nodes, worker));
}

std::map<std::string, record::Node> all(Books& books) {
  return books.records.by_name<record::Node>(Table::nodes);
}

void save(Books& books, const std::string& worker, const record::Node& node) {
  const Key key(Table::nodes, worker);
  is_withheld(node.state()) ? books.records.put(key, node) : books.records.erase(key);
  books.changed_standings.insert(worker);
  books.changed_topics.insert(topic);
}

void move(Books& books, const std::string& worker, record::Node node, State::Kind kind,
          const std::string& reason) {
  State& state = *node.mutable_state();
  state.set_kind(kind);
  state.set_reason(reason);
  state.set_since(books.seconds_since_1970());
  state.clear_emptied();
  node.clear_false_starts();
  save(books, worker, node);
}

void drain(Books& books, const Names& workers, const std::string& reason) {
  Names drained;
  for (const std::string& worker : workers) {
    record::Node node = find(books, worker);
    if (!is_withheld(node.state())) {
      move(books, worker, std::move(node), State::DRAINED, reason);
      drained.push_back(worker);
    } else if (node.state().kind() == State::DIAGNOSING) {
      take_offline(books, {worker}, reason, {});  // it must not come back by itself
    }
  }
  tell(books, "node.draining", drained, "draining", reason);
}

void take_offline(Books& books, const Names& workers, const std::string& reason,
                  const std::string& diagnostic) {
  Names taken;
  for (const std::string& worker : workers) {
    record::Node node = find(books, worker);
    if (!diagnostic.empty()) node.set_diagnostic(diagnostic);
    if (node.state().kind() == State::OFFLINE) {
      if (!reason.empty()) node.mutable_state()->set_reason(reason);
      save(books, worker, node);
      continue;
    }
    node.mutable_state()->clear_diagnostic_job();
    move(books, worker, std::move(node), State::OFFLINE, reason);
    taken.push_back(worker);
  }
  tell(books, "node.offline", taken, "taken offline", reason);
}

void note_emptied(Books& books, const Names& workers) {
  Names emptied;
  for (const std::string& worker : workers) {
    record::Node node = find(books, worker);
    if (node.state().kind() != State::DRAINED || node.state().emptied()) continue;
    node.mutable_state()->set_emptied(true);
    save(books, worker, node);
    emptied.push_back(worker);
  }
  events::append_for_workers(books, "node.drained", emptied, "drained: no task is left");
}

void readmit(Books& books, const Names& workers, const Readmission& how) {
  const WorkerGroups groups(books);
  Names readmitted;
  Names diagnosed;
  for (const std::string& worker : workers) {
    record::Node node = find(books, worker);
    if (!exclusions::lift(books, worker) && !is_withheld(node.state())) continue;
    const std::string diagnostic = diagnostic_for(worker, node, groups, how);
    if (node.state().kind() == State::DIAGNOSING && diagnostic == node.diagnostic()) continue;
    node.set_diagnostic(diagnostic);
    node.mutable_state()->clear_diagnostic_job();
    move(books, worker, std::move(node), diagnostic.empty() ? State::IN_SERVICE : State::DIAGNOSING,
         {});
    (diagnostic.empty() ? readmitted : diagnosed).push_back(worker);
  }
  events::append_for_workers(books, "node.readmitted", readmitted, "readmitted");
  events::append_for_workers(books, "node.diagnosing", diagnosed,
                             "to be readmitted once a diagnostic job has succeeded");
}

}  // namespace p2hp::datapool::nodes
