#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fdtp/identity/certificates.hpp"
#include "fdtp/messages/uplink.hpp"
#include "monitor/granter.hpp"
#include "monitor/groups.hpp"
#include "monitor/inquiry.hpp"

namespace p2hp::monitor {

/// What a monitor needs to verify the jobs that are signed, and to sign the others.
struct Notary {
  Identity own;
  std::string authority;  // its certificate
};

/// Stands between the users, the dispatchers and the Datapool while it holds the lease, and traces
/// the dispatchers. All it knows is a copy; the Datapool has the facts.
class Monitor : public Core {
 public:
  /// `own` is where it listens. Without a notary, jobs are passed on as they come.
  Monitor(Addresses own, std::optional<Notary> notary, std::uint64_t seed);

  void on_message(Instant now, const Link& from, wire::Message&& message, Outbox& out) override;
  void on_link_lost(Instant now, LinkId link, const Error& why, Outbox& out) override;
  Instant advance(Instant now, Outbox& out) override;

  /// Whether it leads or stands by.
  bool is_ready() const { return in_group_; }
  bool leads() const { return lease_ != Epoch::none; }

 private:
  struct Caller {
    LinkId link;
    std::uint64_t call;
  };

  void on_datapool_message(Instant now, wire::Message&& message, Outbox& out);
  void on_dispatcher_message(Instant now, const Link& from, wire::Message&& message, Outbox& out);
  void on_request(Instant now, const Link& from, wire::Message&& request, Outbox& out);
  void follow(Instant now, const wire::Directory& directory, Outbox& out);
  void take_lead(Instant now, const wire::Leadership& leadership, Outbox& out);
  void stand_down(Outbox& out);
  void update(Instant now, const wire::SharesChanged& changes, Outbox& out);
  void enrol(Instant now, const Link& from, const wire::Register& request, Outbox& out);
  void pass_on_registration(Instant now, wire::Message&& answer, Outbox& out);
  void pass_on_grants(wire::GrantsMade&& made, Outbox& out);
  void pass_on(wire::Grant&& grant, Outbox& out);
  void submit(const Link& from, wire::Message&& request, Outbox& out);
  bool inquire(Instant now, const Link& asker, wire::Message& request, Outbox& out);
  void add_to_inquiry(LinkId source, wire::Message&& part);
  Instant fence_the_absent(Instant now, Outbox& out);
  Instant see_to_groups(Instant now, Outbox& out);

  Addresses own_;
  std::optional<Notary> notary_;
  Uplink datapool_;
  bool in_group_ = false;

  std::set<std::string> revoked_;

  Epoch lease_ = Epoch::none;
  Backlog jobs_;
  Groups groups_;
  Domains domains_;
  Granter granter_{jobs_, domains_, datapool_};

  std::map<LinkId, unsigned> callers_;                   // with how many of their requests are open
  std::vector<std::pair<Link, wire::Message>> waiting_;  // for the lease
  std::map<std::uint64_t, Caller> submissions_;          // by our call to the Datapool
  std::map<std::uint64_t, Inquiry> inquiries_;
};

}  // namespace p2hp::monitor
