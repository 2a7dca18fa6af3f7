#include "tests/unit/datapool/real_ledger.hpp"

#include "tests/fixtures/process.hpp"

namespace p2hp::datapool {

void WatchedStore::sync() {
  store_.sync();
  ++syncs;
  unsynced = false;
}

void WatchedStore::put(std::string_view key, std::string_view value) {
  unsynced = true;
  store_.put(key, value);
}

void WatchedStore::erase(std::string_view key) {
  unsynced = true;
  store_.erase(key);
}

RealLedger::RealLedger() : machine_(folder_.path(), make_authority()), store_(machine_.store()) {
  restart();
  settle();
}

Link RealLedger::connect(wire::Role role, const std::string& name) {
  return {LinkId{++last_number_}, {role, name}};
}

std::uint64_t RealLedger::post(const Link& from, wire::Message request) {
  request.set_call(++last_number_);
  ledger_->on_message(now_, from, std::move(request), *this);
  return last_number_;
}

void RealLedger::settle() {
  while (advance() <= now_) continue;
}

wire::Message RealLedger::ask(const Link& from, wire::Message request) {
  const std::uint64_t call = post(from, std::move(request));
  advance();
  return answers[call];
}

wire::Message RealLedger::ask_transfer(const Peer& sender, const wire::Syn& syn) {
  wire::AuthoriseTransfer question;
  *question.mutable_syn() = syn;
  return ask(connect(wire::DATAPOOL, "server"), on_behalf_of(sender, wrap(question)));
}

Blob RealLedger::upload(const Peer& sender, const std::string& content, wire::Syn syn) {
  const Blob blob = Blob::of(content);
  syn.set_put(true);
  *syn.add_blobs() = to_wire(blob);
  unwrap<wire::SynAck>(ask_transfer(sender, syn));
  test::write_file(machine_.blobs().path_of(blob.digest), content);
  wire::RecordUpload record;
  *record.mutable_syn() = syn;
  unwrap<wire::Done>(ask(connect(wire::DATAPOOL, "server"), on_behalf_of(sender, wrap(record))));
  return blob;
}

void RealLedger::pass(Duration time) {
  now_ += time;
  machine_.today += std::chrono::floor<std::chrono::seconds>(time);
  settle();
}

void RealLedger::restart() {
  wire::Endpoint own;
  own.set_name("server");
  ledger_.emplace(store_, machine_, own);
}

restoration::Outcome RealLedger::restore(std::chrono::milliseconds age,
                                         const restoration::LaterFacts& later) {
  Books books{Records(store_), machine_};
  store_.begin();
  restoration::Outcome outcome = restoration::restart(books, age, later);
  store_.commit();
  restart();
  return outcome;
}

void RealLedger::send(LinkId, wire::Message&& message) {
  if (store_.unsynced) ++answers_before_sync;
  const std::uint64_t call = message.call();
  answers[call] = std::move(message);
}

}  // namespace p2hp::datapool
