#pragma once

#include <map>

#include "datapool/server/ledger/ledger.hpp"
#include "datapool/server/ledger/restoration.hpp"
#include "datapool/server/this_machine.hpp"

namespace p2hp::datapool {

/// A real Datapool's folder, whose calendar the test turns.
class DatedMachine : public ThisMachine {
 public:
  using ThisMachine::ThisMachine;
  Date date() override { return today; }
  wire::Endpoint own_site() override { return site; }

  Date today{std::chrono::years(50)};
  wire::Endpoint site;
};

/// Counts a store's syncs, and knows whether a write is waiting for one.
class WatchedStore : public Store {
 public:
  explicit WatchedStore(Store& store) : store_(store) {}

  void begin() override { store_.begin(); }
  void commit() override { store_.commit(); }
  void abort() override { store_.abort(); }
  void sync() override;
  void maintain() override { store_.maintain(); }
  std::optional<std::string> get(std::string_view key) override { return store_.get(key); }
  void put(std::string_view key, std::string_view value) override;
  void erase(std::string_view key) override;
  void scan(std::string_view prefix, std::string_view from, const Visitor& visit) override {
    store_.scan(prefix, from, visit);
  }

  unsigned syncs = 0;
  bool unsynced = false;

 private:
  Store& store_;
};

/// A ledger on Berkeley DB in a temporary folder. The test plays all its peers.
class RealLedger : private Outbox {
 public:
  RealLedger();

  Link connect(wire::Role role, const std::string& name);

  /// Queues a request, and returns its call.
  std::uint64_t post(const Link& from, wire::Message request);

  /// One batch, or as many as leave nothing to sweep.
  Instant advance() { return ledger_->advance(now_, *this); }
  void settle();

  /// The answer, which is empty if the request waits.
  wire::Message ask(const Link& from, wire::Message request);

  template <typename Answer, typename Request>
  Answer call(const Link& from, Request request) {
    return unwrap<Answer>(ask(from, wrap(std::move(request))));
  }

  /// Puts a file as the file server does.
  Blob upload(const Peer& sender, const std::string& content, wire::Syn syn = {});
  wire::Message ask_transfer(const Peer& sender, const wire::Syn& syn);

  void pass(Duration time);
  void set_date_forward(std::chrono::hours jump) { machine_.today += jump; }

  void name_site(const std::string& name) { machine_.site.set_name(name); }

  /// Each drops the ledger with all it holds in memory, and starts another.
  void restart();
  restoration::Outcome restore(std::chrono::milliseconds age,
                               const restoration::LaterFacts& later = {});

  bool has(const Blob& blob) { return machine_.has_blob(blob); }
  const WatchedStore& store() const { return store_; }

  std::map<std::uint64_t, wire::Message> answers;  ///< By call.
  unsigned answers_before_sync = 0;

 private:
  LinkId dial(wire::Role, const Addresses&) override { return LinkId::none; }
  void send(LinkId link, wire::Message&& message) override;
  void close(LinkId, const std::optional<Error>&) override {}
  void note(const std::string&) override {}

  TemporaryFolder folder_;
  DatedMachine machine_;
  WatchedStore store_;
  std::optional<Ledger> ledger_;
  Instant now_{};
  std::uint64_t last_number_ = 0;
};

}  // namespace p2hp::datapool
