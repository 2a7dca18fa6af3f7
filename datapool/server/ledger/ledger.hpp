#pragma once

#include <map>
#include <vector>

#include "datapool/server/ledger/books.hpp"
#include "datapool/server/ledger/components/services.hpp"
#include "datapool/server/ledger/directory.hpp"
#include "datapool/server/ledger/handlers.hpp"
#include "datapool/server/ledger/jobs/cursors.hpp"
#include "datapool/server/ledger/table/takers.hpp"
#include "datapool/server/ledger/timekeeper.hpp"
#include "datapool/server/ledger/waiting_room.hpp"
#include "fdtp/messages/core.hpp"
#include "fdtp/values/pool_clock.hpp"

namespace p2hp::datapool {

/// The Datapool's core: it owns every fact that must survive. All requests between two calls of
/// `advance` share one transaction and one sync, and nobody hears anything before that sync,
/// unless they have only made grants. Links that only ask questions are served first, in a batch of
/// their own.
class Ledger : public Core {
 public:
  /// `own` is the name of the Datapool's node and where it can be reached.
  /// Without a `clock` that an earlier master has kept, the pool's starts from the date.
  Ledger(Store& store, Host& host, const wire::Endpoint& own,
         const std::optional<PoolClock>& clock = std::nullopt);

  /// From the first `advance` on.
  const std::optional<PoolClock>& clock() const { return timekeeper_.clock(); }

  void on_message(Instant now, const Link& from, wire::Message&& message, Outbox& out) override;
  void on_link_lost(Instant now, LinkId link, const Error& why, Outbox& out) override;

  /// Throws `StoreFailure` if the store must be reopened.
  Instant advance(Instant now, Outbox& out) override;

 private:
  using Request = WaitingRoom::Request;

  std::vector<Request> take_questions();
  void commit_batch(Instant now, std::vector<Request> batch, Outbox& out);
  void run_batch(Instant now, std::vector<Request> batch, Outbox& out);
  void handle(Request&& request, Outbox& out);
  std::optional<wire::Message> reply_to(Request& request, Outbox& out);
  std::optional<wire::Message> serve_enclosed(Request& request, const Peer& member);
  wire::Directory directory();
  wire::Directory for_member(wire::Directory directory, const Peer& member);
  void cut_off_revoked(Outbox& out);
  void wake_waiting(Outbox& out);
  void handle_all(std::vector<Request> requests, Outbox& out);
  void tell(LinkId link, wire::Message message);
  void tell_subscribers();
  void tell_leader();
  void tell_dispatchers();
  void abandon_batch(const StoreFailure& failure, Outbox& out);
  void forget(LinkId link);
  void sweep(Instant now);

  Store& store_;
  Books books_;
  Directory directory_;
  Timekeeper timekeeper_;
  Services services_{directory_};
  Cursors cursors_;
  Takers takers_;
  std::map<LinkId, Peer> subscribers_;
  std::vector<Request> queue_;
  WaitingRoom waiting_;
  std::vector<std::pair<LinkId, wire::Message>> unsynced_answers_;
  std::set<LinkId> in_batch_;
  Instant now_{};  // of this batch
  Instant next_expiry_{};
  bool full_since_expiry_ = false;
  bool disk_full_ = false;  // as the subscribers have been told
};

}  // namespace p2hp::datapool
