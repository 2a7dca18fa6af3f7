#include "datapool/server/ledger/members/members.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "datapool/server/ledger/components/events.hpp"
#include "datapool/server/ledger/components/nodes.hpp"
#include "datapool/server/ledger/components/worker_groups.hpp"
#include "datapool/server/ledger/sites.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool::members {
namespace {

record::Member completed(record::Member member) {
  if (member.volunteer().empty()) member.set_volunteer(member.name());
  return member;
}

wire::Standing standing(const record::Member& member, std::uint64_t agreed, bool excluded) {
  wire::Standing standing;
  standing.set_worker(member.name());
  standing.set_volunteer(member.volunteer());
  standing.set_trust(member.trust());
  standing.set_agreed(agreed);
  standing.set_excluded(excluded);
  standing.set_temporary(is_temporary(member));
  return standing;
}

std::vector<std::string> names_in_role(Books& books, wire::Role role) {
  const std::vector<std::string> revoked = revoked_names(books);
  std::vector<std::string> names;
  const Key table(Table::members);
  books.records.scan<wire::Member>(table, table, [&](auto, const wire::Member& member) {
    if (member.role() == role && !std::ranges::binary_search(revoked, member.name()))
      names.push_back(member.name());
    return true;
  });
  return names;
}

void tell_of_revocations(Books& books, const std::set<std::string>& names) {
  std::vector<std::string> workers;
  for (const std::string& name : names) {
    if (is_revoked(books, name)) continue;
    const record::Member member = find(books, name);
    member.role() == wire::WORKER ? workers.push_back(name)
                                  : tell(books, "member.revoked", member, "was revoked");
  }
  events::append_for_workers(books, "member.revoked", workers, "revoked", {{"role", "worker"}});
}

void require_no_site(Books& books, const std::string& name) {
  if (!sites::has(books, name)) return;
  throw Error(
      ErrorCode::invalid,
      name + " is a site of the Datapool; take it out with `p2hp sites remove " + name + "`");
}

}  // namespace

void tell(Books& books, const std::string& kind, const record::Member& member,
          const std::string& what) {
  const std::string role = role_name(member.role());
  events::append(books, {.kind = kind,
                         .text = fmt::format("the {} {} {}", role, member.name(), what),
                         .user = member.role() == wire::USER ? member.name() : "",
                         .subjects = {member.name()},
                         .details = {{"role", role}}});
}

void require_other(Books& books, const std::string& name, const std::string& action) {
  if (name != books.own_name && name != role_name(wire::OWNER) &&
      name != books.host.own_site().name())
    return;
  throw Error(ErrorCode::invalid,
              name + " is the pool's own server or owner, and cannot " + action);
}

record::Member find(Books& books, const std::string& name) {
  std::optional<record::Member> member =
      books.records.get<record::Member>(Key(Table::members, name));
  if (!member) member.emplace().set_trust(name == books.own_name ? wire::TRUSTED : wire::OPEN);
  member->set_name(name);
  return completed(std::move(*member));
}

void leave(Books& books, const Peer& member) {
  require_other(books, member.name, "leave");
  require_no_site(books, member.name);
  tell(books, "member.left", find(books, member.name), "has left");
  books.records.mark(Key(Table::revoked, member.name));
  books.directory_changed = true;
}

void recognise(Books& books, const Peer& member) {
  if (member.name == books.own_name || member.role == wire::OWNER || !books.pool().restored())
    return;
  const Key key(Table::members, member.name);
  if (books.records.has(key) || books.host.room() == 0) return;
  record::Member known = find(books, member.name);
  known.set_role(member.role);
  books.records.put(key, known);
}

wire::Revoked revoke(Books& books, const std::string& name) {
  check_member_name(name);
  require_other(books, name, "be revoked");
  if (!books.records.has(Key(Table::members, name)) && !books.pool().restored()) {
    throw Error(ErrorCode::not_found, "nobody named " + name + " has joined; see `p2hp workers`");
  }
  return revoke_all(books, {name});
}

wire::Revoked revoke_all(Books& books, std::vector<std::string> names) {
  std::multimap<std::string, std::string> clones;
  for (const record::Member& member : books.records.all<record::Member>(Table::members)) {
    if (!member.original().empty()) clones.emplace(member.original(), member.name());
  }
  std::set<std::string> all;
  while (!names.empty()) {
    const std::string& name = *all.insert(std::move(names.back())).first;
    names.pop_back();
    while (const auto clone = clones.extract(name)) names.push_back(clone.mapped());
  }
  // A site that has gone alone is still a member, but has no row that would protect it.
  const bool is_lone = !books.records.has_any(Key(Table::sites));
  for (const std::string& name : all)
    is_lone ? require_other(books, name, "be revoked") : require_no_site(books, name);
  tell_of_revocations(books, all);
  for (const std::string& name : all) books.records.mark(Key(Table::revoked, name));
  books.directory_changed = true;
  wire::Revoked revoked;
  revoked.mutable_names()->Add(all.begin(), all.end());
  return revoked;
}

bool is_revoked(Books& books, const std::string& name) {
  return books.records.has(Key(Table::revoked, name));
}

std::vector<std::string> revoked_names(Books& books) {
  return books.records.names(Table::revoked);
}

std::vector<std::string> user_names(Books& books) {
  std::vector<std::string> names = names_in_role(books, wire::USER);
  const std::string owner = role_name(wire::OWNER);
  names.insert(std::ranges::lower_bound(names, owner), owner);
  return names;
}

std::vector<std::string> worker_names(Books& books) {
  std::vector<std::string> names = names_in_role(books, wire::WORKER);
  const std::vector<std::string> temporary = books.records.names(Table::temporary);
  std::erase_if(names, [&](const std::string& name) {
    return std::ranges::binary_search(temporary, name) &&
           !books.records.has(Key(Table::domains_of, name)) &&
           !books.records.has(Key(Table::excluded, name));
  });
  const std::string& own = books.own_name;
  if (books.records.has(Key(Table::domains_of, own)) || books.records.has(Key(Table::nodes, own)))
    names.insert(std::ranges::lower_bound(names, own), own);
  return names;
}

bool is_worker(Books& books, const std::string& name) {
  return name == books.own_name ||
         (find(books, name).role() == wire::WORKER && !is_revoked(books, name));
}

wire::Standing standing_of(Books& books, const std::string& worker) {
  const auto tally = books.records.get<record::Tally>(Key(Table::worker_tallies, worker));
  wire::Standing found = standing(find(books, worker), tally ? tally->agreed() : 0,
                                  books.records.has(Key(Table::excluded, worker)));
  if (const record::Node node = nodes::find(books, worker); node.has_state())
    *found.mutable_node() = node.state();
  return found;
}

wire::Standings standings_of(Books& books, const std::vector<std::string>& workers) {
  const WorkerGroups groups(books);
  wire::Standings standings;
  for (const std::string& worker : workers)
    groups.complete(*standings.add_workers() = standing_of(books, worker));
  return standings;
}

/// Reading the tables through is several times faster than looking each worker up in them.
wire::WorkerList workers(Books& books) {
  const std::vector<std::string> revoked = revoked_names(books);
  const std::vector<std::string> excluded = books.records.names(Table::excluded);
  std::unordered_map<std::string, std::uint64_t> agreed;
  const Key tallies(Table::worker_tallies);
  books.records.scan<record::Tally>(tallies, tallies, [&](std::string_view key, const auto& tally) {
    if (tally.agreed() > 0) agreed.emplace(key.substr(0, key.size() - 1), tally.agreed());
    return true;
  });
  const std::map<std::string, record::Node> withheld = nodes::all(books);
  wire::WorkerList list;
  const Key members(Table::members);
  books.records.scan<record::Member>(members, members, [&](auto, record::Member&& member) {
    if (member.role() != wire::WORKER || std::ranges::binary_search(revoked, member.name()))
      return true;
    wire::WorkerStatus& worker = *list.add_workers();
    worker.set_name(member.name());
    const auto count = agreed.find(worker.name());
    *worker.mutable_standing() =
        standing(completed(std::move(member)), count == agreed.end() ? 0 : count->second,
                 std::ranges::binary_search(excluded, worker.name()));
    if (const auto node = withheld.find(worker.name()); node != withheld.end())
      *worker.mutable_standing()->mutable_node() = node->second.state();
    return true;
  });
  if (withheld.contains(books.own_name)) {
    wire::WorkerStatus& own = *list.add_workers();
    own.set_name(books.own_name);
    *own.mutable_standing() = standing_of(books, books.own_name);
  }
  return list;
}

}  // namespace p2hp::datapool::members
