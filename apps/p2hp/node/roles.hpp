#pragma once

#include "apps/p2hp/node/janitor.hpp"
#include "apps/p2hp/node/node.hpp"
#include "apps/p2hp/node/succession.hpp"
#include "apps/p2hp/node/table_host.hpp"
#include "datapool/server/server.hpp"
#include "datapool/swarm/tracking.hpp"
#include "dispatcher/dispatcher.hpp"
#include "monitor/monitor.hpp"
#include "worker/shell/service.hpp"

namespace p2hp::cli {

/// The roles of one process. They are the same classes whether they share it or not.
class Roles {
 public:
  /// The plan must outlive it.
  Roles(Network& network, const Home& home, const NodePlan& plan);

  bool are_ready() const;
  /// One line: the node's name, its roles and its addresses.
  std::string describe() const;

  /// Each is null if the node does not run it.
  datapool::Server* server() { return datapool_ ? &*datapool_ : nullptr; }
  worker::Service* worker() { return worker_ ? &*worker_ : nullptr; }
  TableHost* table() { return table_ ? &*table_ : nullptr; }

 private:
  struct HostedMonitor {
    HostedMonitor(Network& network, const Home& home, const Addresses& own);

    monitor::Monitor core;
    Shell shell;
  };

  struct HostedDispatcher {
    HostedDispatcher(Network& network, const Home& home, const wire::Endpoint& own);

    std::optional<dispatcher::Dispatcher> core;  // never empty; a new one takes the old one's place
    swarm::Tracking shell;
  };

  void follow_master(Network& network);
  void host_table(Network& network, const Home& home, const Addresses& own);
  wire::Endpoint endpoint(wire::Role role, const Addresses& addresses) const;

  const wire::NodeSettings& settings_;
  std::optional<datapool::Server> datapool_;
  std::optional<HostedMonitor> monitor_;
  std::optional<HostedDispatcher> dispatcher_;
  std::optional<worker::Service> worker_;
  std::optional<TableHost> table_;
  std::optional<Succession> succession_;
  std::optional<Janitor> janitor_;
};

}  // namespace p2hp::cli
