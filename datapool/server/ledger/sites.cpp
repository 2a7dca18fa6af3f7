#include "datapool/server/ledger/sites.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "datapool/server/ledger/components/events.hpp"
#include "datapool/server/ledger/files/references.hpp"
#include "datapool/server/ledger/members/members.hpp"
#include "datapool/server/ledger/sites.pb.h"
#include "datapool/server/site_messages.pb.h"
#include "fdtp/values/address.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool::sites {
namespace {

constexpr std::size_t most_address_bytes = 4 * limits::kibibyte;

std::vector<record::Site> all(Books& books) {
  return books.records.all<record::Site>(Table::sites);
}

void save(Books& books, const wire::Endpoint& endpoint, bool votes) {
  if (endpoint.addresses().empty() || endpoint.ByteSizeLong() > most_address_bytes)
    throw Error(ErrorCode::invalid, "a site needs a few addresses; choose one with --advertise");
  for (const std::string& address : endpoint.addresses()) Address::parse(address);
  record::Site site;
  *site.mutable_endpoint() = endpoint;
  site.set_votes(votes);
  books.records.put(Key(Table::sites, endpoint.name()), site);
  books.directory_changed = true;
}

void tell(Books& books, const std::string& kind, const std::string& name, const char* what) {
  events::append(
      books, {.kind = kind, .text = fmt::format("the site {} {}", name, what), .subjects = {name}});
}

void add(Books& books, const std::string& name, const wire::Enlist& request) {
  const std::size_t count = all(books).size();
  if (count == limits::sites) {
    throw Error(ErrorCode::invalid,
                fmt::format("a pool has at most {} sites; take one out with `p2hp sites remove`, "
                            "and run this again",
                            limits::sites));
  }
  if (count == 0) save(books, books.host.own_site(), true);
  wire::Endpoint endpoint;
  endpoint.set_name(name);
  *endpoint.mutable_addresses() = request.addresses();
  save(books, endpoint, false);
}

wire::Enlisted enlist(Books& books, const Peer& member, const wire::Enlist& request) {
  if (members::find(books, member.name).role() != wire::DATAPOOL)
    throw Error(ErrorCode::denied, "a site must join with `p2hp invite --role datapool`");
  if (!has(books, member.name)) add(books, member.name, request);
  wire::Enlisted answer;
  answer.set_authority_key(books.host.authority_key());
  answer.set_server_name(books.own_name);
  for (const record::Site& site : all(books)) *answer.add_sites() = site.endpoint();
  return answer;
}

wire::Done update(Books& books, const Peer&, const wire::UpdateSite& request) {
  const std::string& name = request.endpoint().name();
  const auto site = books.records.get<record::Site>(Key(Table::sites, name));
  if (!site) return {};
  const bool gains_vote = request.votes() && !site->votes();
  if (gains_vote ||
      !std::ranges::equal(site->endpoint().addresses(), request.endpoint().addresses()))
    save(books, request.endpoint(), gains_vote || site->votes());
  if (gains_vote) tell(books, "site.added", name, "has caught up, and votes");
  return {};
}

wire::Digests sift(Books& books, const Peer&, const wire::SiftBlobs& request) {
  wire::Digests kept;
  for (const std::string& bytes : request.digests()) {
    const Digest digest = Digest::from_bytes(bytes);
    if (references::is_kept(books, digest)) {
      kept.add_digests(bytes);
    } else if (request.collect()) {
      references::suspect(books, digest);
    }
  }
  return kept;
}

wire::Done delist(Books& books, const Peer&, const wire::Delist& request) {
  const std::string& name = request.name();
  check_member_name(name);
  if (!has(books, name) && name == books.host.own_site().name())
    throw Error(ErrorCode::invalid, name + " is the pool's only site, and cannot be removed");
  // A repeat finds it revoked, or finds the first node, whose name the server's roles still use.
  const bool was_site =
      name == books.own_name || members::find(books, name).role() == wire::DATAPOOL;
  if (!was_site)
    throw Error(ErrorCode::not_found, "there is no site " + name + "; `p2hp sites` lists them");
  if (has(books, name)) {
    books.records.erase(Key(Table::sites, name));
    books.directory_changed = true;
    tell(books, "site.removed", name, "was removed");
  }
  if (name != books.own_name) members::revoke_all(books, {name});
  return {};
}

}  // namespace

void describe(Books& books, wire::Directory& directory) {
  for (const record::Site& site : all(books)) {
    *directory.add_sites() = site.endpoint();
    for (const std::string& address : site.endpoint().addresses()) {
      if (std::ranges::count(directory.addresses(), address) == 0) directory.add_addresses(address);
    }
  }
}

bool has(Books& books, const std::string& name) {
  return books.records.has(Key(Table::sites, name));
}

Handlers handlers() {
  return {handler(is_datapool, enlist), handler(is_datapool, update), handler(is_datapool, sift),
          handler(is_owner, delist)};
}

}  // namespace p2hp::datapool::sites
