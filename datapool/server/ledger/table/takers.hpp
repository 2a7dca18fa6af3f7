#pragma once

#include "datapool/server/ledger/books.hpp"
#include "datapool/server/ledger/table/belfry.hpp"
#include "fdtp/messages/core.hpp"

namespace p2hp::datapool {

/// Serves those who take from the table, wakes those who wait, and has the claims of the dead come
/// back. Leases are not stored: after a restart every taker gets a whole one.
class Takers {
 public:
  static bool serves(const wire::Message& request);

  /// Throws unless the sender's role may ask. Empty if the answer comes from `end_batch`.
  std::optional<wire::Message> answer(Books& books, const Link& from, wire::Message&& request);

  /// Both come in the transaction of each batch.
  void begin_batch(Instant now, Books& books);
  Belfry::Answers end_batch(Books& books);
  Instant due() const;

  /// Its takers have a moment to come back on another.
  void forget(LinkId link);

  /// For a batch that may not have been written.
  void doubt() { knows_takers_ = false; }

 private:
  struct Lease {
    Instant end;
    LinkId link = LinkId::none;
  };

  wire::ClaimAnswers serve(Books& books, const Link& from, const wire::ClaimCalls& request);
  void serve(Books& books, const Link& from, const wire::ClaimCall& call,
             wire::ClaimAnswer& answer);
  void renew(const wire::Taker& taker, LinkId link);
  void end_leases(Books& books);

  Belfry belfry_;
  std::map<std::string, Lease> leases_;  // by the prefix of the taker's claims
  std::set<LinkId> leasing_links_;
  std::set<LinkId> lost_links_;
  Instant now_{};
  Instant next_lapse_ = never;
  Instant heeded_until_{};
  Instant next_sweep_{};
  std::string swept_to_;
  std::uint64_t last_turn_ = 0;
  bool knows_takers_ = false;
};

}  // namespace p2hp::datapool
