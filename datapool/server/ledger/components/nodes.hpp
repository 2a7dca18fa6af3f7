#pragma once

#include "datapool/server/ledger/books.hpp"
#include "datapool/server/ledger/components/management.pb.h"

/// The node state manager: which workers the pool's owner has taken out of service.
namespace p2hp::datapool::nodes {

/// What those wait for who want to hear of a change.
inline const std::string topic = "nodes";

using Names = std::vector<std::string>;

record::Node find(Books& books, const std::string& worker);
/// Those that are not in service.
std::map<std::string, record::Node> all(Books& books);

/// Its dispatcher is told.
void save(Books& books, const std::string& worker, const record::Node& node);
/// It is in that state from now on.
void move(Books& books, const std::string& worker, record::Node node, wire::NodeState::Kind kind,
          const std::string& reason);

/// Each passes over the workers that it would not change, so it is safe to repeat.
void drain(Books& books, const Names& workers, const std::string& reason);
void take_offline(Books& books, const Names& workers, const std::string& reason,
                  const std::string& diagnostic);
void note_emptied(Books& books, const Names& workers);

struct Readmission {
  std::string diagnostic{};
  bool force = false;
};
void readmit(Books& books, const Names& workers, const Readmission& how);

}  // namespace p2hp::datapool::nodes
