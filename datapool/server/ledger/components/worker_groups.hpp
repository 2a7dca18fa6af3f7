#pragma once

#include "datapool/server/ledger/books.hpp"
#include "datapool/server/ledger/components/management.pb.h"

namespace p2hp::datapool {

/// The configuration manager's groups of workers, read for one request.
class WorkerGroups {
 public:
  explicit WorkerGroups(Books& books)
      : groups_(books.records.all<record::WorkerGroup>(Table::worker_groups)) {}

  const std::vector<record::WorkerGroup>& all() const { return groups_; }

  /// Adds the settings of the groups that its worker is in.
  void complete(wire::Standing& standing) const;

  /// That of the first of its groups which has one; empty if none has.
  std::string diagnostic_of(const std::string& worker) const;

  static bool includes(const record::WorkerGroup& group, const std::string& worker);

 private:
  std::vector<record::WorkerGroup> groups_;
};

}  // namespace p2hp::datapool
