#include "datapool/server/ledger/table/table_charter.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "datapool/dht/charter.hpp"
#include "datapool/dht/limits.hpp"
#include "datapool/dht/secret.hpp"
#include "datapool/dht/table.pb.h"
#include "datapool/server/ledger/jobs/job_book.hpp"
#include "datapool/server/ledger/members/members.hpp"

namespace p2hp::datapool::table_charter {
namespace {

constexpr std::size_t most_gateways = 8;
constexpr std::size_t most_contact_bytes = 16 * limits::kibibyte;

overlay::Founding found(Books& books, const wire::SetPlacement& placement) {
  overlay::Founding founding;
  founding.set_secret(books.host.make_secret());
  *founding.mutable_modulus() = placement.members();
  books.records.put(Key(Table::dht_charter), founding);
  return founding;
}

overlay::Founding founding(Books& books) {
  auto stored = books.records.get<overlay::Founding>(Key(Table::dht_charter));
  return stored ? std::move(*stored) : found(books, {});
}

/// The preferred one first, then those that a monitor knows to be alive. Each member gets these in
/// an order of its own, which spreads the load.
std::vector<overlay::GatewayRecord> gateways_for(Books& books, const Peer& member,
                                                 const std::string& preferred) {
  std::map<std::tuple<bool, bool, Digest>, overlay::GatewayRecord> ranked;
  for (auto& gateway : books.records.all<overlay::GatewayRecord>(Table::dht_gateways)) {
    const std::string name = gateway.endpoint().name();
    if (members::is_revoked(books, name)) continue;
    const bool is_away = !books.records.has(Key(Table::dispatchers, name));
    ranked[{name != preferred, is_away, Digest::of(member.name + "\n" + name)}] =
        std::move(gateway);
  }
  std::vector<overlay::GatewayRecord> best;
  for (auto& [rank, gateway] : ranked) {
    if (best.size() < most_gateways) best.push_back(std::move(gateway));
  }
  return best;
}

void note_gateway(Books& books, const Peer& dispatcher, const overlay::Enter& request,
                  overlay::Charter& charter) {
  if (request.ByteSizeLong() > most_contact_bytes) {
    throw Error(ErrorCode::invalid, "a dispatcher has named too many addresses or contacts");
  }
  const Key key(Table::dht_gateways, dispatcher.name);
  const auto earlier = books.records.get<overlay::GatewayRecord>(key);
  overlay::GatewayRecord gateway = earlier.value_or(overlay::GatewayRecord());
  if (charter.card().empty()) {
    *gateway.mutable_contacts() = request.contacts();
  } else {
    gateway.set_card(charter.card());
    *charter.mutable_former_contacts() = gateway.contacts();
  }
  gateway.mutable_endpoint()->set_name(dispatcher.name);
  *gateway.mutable_endpoint()->mutable_addresses() = request.addresses();
  if (earlier && earlier->SerializeAsString() == gateway.SerializeAsString()) return;
  if (!earlier || books.host.room() > 0) books.records.put(key, gateway);
}

overlay::Charter enter(Books& books, const Peer& member, const overlay::Enter& request) {
  if (books.records.has(Key(Table::excluded, member.name))) {
    throw Error(ErrorCode::denied, "this PC is excluded, and holds no part of the table");
  }
  overlay::Charter charter = dht::make_charter(founding(books), member, request, books.clock);
  if (member.role == wire::DISPATCHER) note_gateway(books, member, request, charter);
  for (const overlay::GatewayRecord& gateway : gateways_for(books, member, request.preferred())) {
    charter.add_gateways(gateway.card());
  }
  return charter;
}

wire::Gateways find_gateways(Books& books, const Peer& member, const wire::FindGateways& request) {
  wire::Gateways answer;
  for (const overlay::GatewayRecord& gateway : gateways_for(books, member, request.preferred())) {
    *answer.add_dispatchers() = gateway.endpoint();
  }
  return answer;
}

wire::TablePass get_pass(Books& books, const Peer& worker, const wire::GetTablePass& request) {
  const JobBook job =
      JobBook::open_by_ticket(books, JobId{request.job()}, worker, request.ticket());
  wire::TablePass pass;
  pass.set_user(job.status().owner());
  pass.set_expires(books.clock + dht::pass_lifetime / 1ms);
  pass.set_seal(dht::Secret(founding(books).secret()).seal_of(pass, worker.name));
  return pass;
}

void check_seats(Books& books, const wire::SetPlacement& request) {
  if (std::size_t(request.members_size()) > dht::most_fixed_members) {
    throw Error(ErrorCode::invalid,
                fmt::format("a fixed membership has at most {} members", dht::most_fixed_members));
  }
  for (const std::string& name : request.members()) {
    check_member_name(name);
    if (std::ranges::count(request.members(), name) > 1) {
      throw Error(ErrorCode::invalid, name + " is named twice; each member has one seat");
    }
    const wire::Role role = members::find(books, name).role();
    const bool can_hold =
        name == books.own_name || role == wire::WORKER || role == wire::DISPATCHER;
    if (can_hold && !members::is_revoked(books, name)) continue;
    throw Error(ErrorCode::not_found,
                "no worker or dispatcher is named " + name + "; see `p2hp workers`");
  }
}

wire::Done set_placement(Books& books, const Peer&, const wire::SetPlacement& request) {
  check_seats(books, request);
  if (std::ranges::equal(founding(books).modulus(), request.members())) return {};
  found(books, request);
  for (auto& gateway : books.records.all<overlay::GatewayRecord>(Table::dht_gateways)) {
    gateway.clear_card();
    gateway.clear_contacts();
    books.records.put(Key(Table::dht_gateways, gateway.endpoint().name()), gateway);
  }
  books.directory_changed = true;  // which has every member enter again
  return {};
}

bool may_hold(wire::Role role) {
  return role == wire::WORKER || role == wire::DISPATCHER;
}

}  // namespace

Handlers handlers() {
  return {handler(may_hold, enter),
          handler([](wire::Role role) { return may_hold(role) || is_user(role); }, find_gateways),
          handler([](wire::Role role) { return role == wire::WORKER; }, get_pass),
          handler(is_owner, set_placement)};
}

}  // namespace p2hp::datapool::table_charter
