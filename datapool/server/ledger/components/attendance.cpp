#include "datapool/server/ledger/components/attendance.hpp"

#include <algorithm>

#include "datapool/server/ledger/components/diagnostics.hpp"
#include "datapool/server/ledger/components/events.hpp"
#include "datapool/server/ledger/components/nodes.hpp"

namespace p2hp::datapool::attendance {
namespace {

using nodes::Names;

Names sorted_names(const google::protobuf::RepeatedPtrField<std::string>& said) {
  for (const std::string& name : said) check_member_name(name);
  const std::set<std::string> names(said.begin(), said.end());
  return {names.begin(), names.end()};
}

Names attached_to(Books& books, const std::string& dispatcher) {
  const Key prefix(Table::attached, dispatcher);
  const std::size_t skipped = std::string_view(prefix).size();
  Names workers = books.records.keys(prefix);
  for (std::string& key : workers) key = key.substr(skipped, key.size() - skipped - 1);
  return workers;
}

Names without(const Names& some, const Names& others) {
  Names rest;
  std::ranges::set_difference(some, others, std::back_inserter(rest));
  return rest;
}

void attach(Books& books, const std::string& dispatcher, Names workers) {
  wire::Member domain;
  domain.set_name(dispatcher);
  std::erase_if(workers, [&](const std::string& worker) {
    const auto before = books.records.get<wire::Member>(Key(Table::domains_of, worker));
    if (before && before->name() == dispatcher) return true;
    if (before) books.records.erase(Key(Table::attached, before->name(), worker));
    books.records.put(Key(Table::domains_of, worker), domain);
    books.records.mark(Key(Table::attached, dispatcher, worker));
    return false;
  });
  events::append_for_workers(books, "worker.connected", workers, "connected to " + dispatcher,
                             {{"domain", dispatcher}});
}

/// One that has moved on to another dispatcher is passed over.
void detach(Books& books, const std::string& dispatcher, Names workers) {
  std::erase_if(workers, [&](const std::string& worker) {
    if (!books.records.has(Key(Table::attached, dispatcher, worker))) return true;
    books.records.erase(Key(Table::attached, dispatcher, worker));
    books.records.erase(Key(Table::domains_of, worker));
    return false;
  });
  events::append_for_workers(books, "worker.disconnected", workers,
                             "disconnected from " + dispatcher, {{"domain", dispatcher}});
  if (!workers.empty()) books.changed_topics.insert(nodes::topic);
}

}  // namespace

void record(Books& books, const std::string& dispatcher, const wire::RollCall& call) {
  books.require_room();
  const Names came = sorted_names(call.came());
  const Names before = call.whole() ? attached_to(books, dispatcher) : Names();
  detach(books, dispatcher, call.whole() ? without(before, came) : sorted_names(call.went()));
  attach(books, dispatcher, without(came, before));
  nodes::note_emptied(books, sorted_names(call.emptied()));
  diagnostics::start(books, sorted_names(call.ready()));
}

void forget(Books& books, const std::string& dispatcher) {
  detach(books, dispatcher, attached_to(books, dispatcher));
}

}  // namespace p2hp::datapool::attendance
