#pragma once

#include <optional>
#include <vector>

#include "fdtp/messages/core.hpp"

namespace p2hp::datapool {

/// The monitors that are connected, in the order in which they get the lease. A lease lasts as long
/// as its link, whose heartbeats renew it; only its epoch is stored, so after a restart the first
/// monitor to ask leads.
class Directory {
 public:
  struct Candidate {
    LinkId link;
    std::uint64_t call;
    wire::Endpoint endpoint;
  };

  explicit Directory(Addresses own) : own_(std::move(own)) {}

  /// Returns the link that the same monitor had before, which the caller closes.
  std::optional<LinkId> add_monitor(Candidate monitor);

  void forget(LinkId link);
  void announce_change() { changed_ = true; }

  /// The monitor that has just become the leader, once.
  std::optional<Candidate> elect();

  LinkId leader() const { return leads_ ? monitors_.front().link : LinkId::none; }
  wire::Directory describe() const;

  /// Whether subscribers must be told of a change, once.
  bool take_change() { return std::exchange(changed_, false); }

 private:
  Addresses own_;
  std::vector<Candidate> monitors_;
  bool leads_ = false;
  bool changed_ = false;
};

}  // namespace p2hp::datapool
