#include "datapool/server/ledger/members.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>

#include "fdtp/schema/conversions.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool::members {
namespace {

constexpr std::size_t least_secret = 16;
constexpr std::chrono::seconds longest_lifetime = std::chrono::years(10);

/// How long an invitation is remembered past its end, to tell its holder so.
constexpr std::chrono::seconds remembered = std::chrono::days(90);

Key invitation_key(const std::string& secret) {
  return Key(Table::invitations, Digest::of(secret));
}

Error refusal(const std::string& why) {
  return {ErrorCode::denied, why + "; ask the pool's owner for a new one (`p2hp invite`)"};
}

record::Invitation use_invitation(Books& books, const std::string& secret) {
  auto invitation = books.records.get<record::Invitation>(invitation_key(secret));
  if (!invitation) throw refusal("the pool does not know this invitation");
  if (invitation->uses_left() == 0) throw refusal("the invitation has already been used");
  if (invitation->expires() <= books.seconds_since_1970()) {
    throw refusal(fmt::format("the invitation expired at {:%Y-%m-%d %H:%M:%S} UTC",
                              fmt::gmtime(invitation->expires())));
  }
  invitation->set_uses_left(invitation->uses_left() - 1);
  books.records.put(invitation_key(secret), *invitation);
  return *invitation;
}

std::string free_name(Books& books, const std::string& wanted, const std::string& own_name) {
  const auto is_taken = [&](const std::string& name) {
    return name == own_name || name == role_name(wire::OWNER) ||
           books.records.has(Key(Table::members, name)) || is_revoked(books, name);
  };
  std::string name = wanted;
  for (unsigned copy = 2; is_taken(name); ++copy) {
    const std::string suffix = fmt::format("-{}", copy);
    name = wanted.substr(0, limits::member_name_bytes - suffix.size()) + suffix;
  }
  return name;
}

}  // namespace

void invite(Books& books, const wire::Invite& request) {
  const wire::Role role = request.role();
  if (role != wire::WORKER && role != wire::DISPATCHER && role != wire::MONITOR &&
      role != wire::USER) {
    throw Error(ErrorCode::invalid, "a pool takes no further " + role_name(role) +
                                        "; invite a worker, dispatcher, monitor or user");
  }
  if (request.secret().size() < least_secret || request.uses() == 0) {
    throw Error(ErrorCode::invalid, "an invitation needs a secret and at least one use");
  }
  if (request.lifetime_seconds() > std::uint64_t(longest_lifetime.count())) {
    throw Error(ErrorCode::invalid, "an invitation lasts at most ten years");
  }
  if (!request.domain().empty()) check_member_name(request.domain());
  if (books.records.has(invitation_key(request.secret()))) return;

  record::Invitation invitation;
  invitation.set_role(role);
  invitation.set_uses_left(request.uses());
  invitation.set_expires(books.seconds_since_1970() + std::int64_t(request.lifetime_seconds()));
  invitation.set_domain(request.domain());
  books.records.put(invitation_key(request.secret()), invitation);
}

wire::Joined join(Books& books, const wire::Join& request, const std::string& own_name) {
  const Key repeat(Table::joins, Digest::of(request.secret()), Digest::of(request.public_key()));
  if (auto joined = books.records.get<wire::Joined>(repeat)) return std::move(*joined);

  check_member_name(request.name());
  const record::Invitation invitation = use_invitation(books, request.secret());
  const Peer member{invitation.role(), free_name(books, request.name(), own_name)};
  wire::Joined joined;
  joined.mutable_member()->set_role(member.role);
  joined.mutable_member()->set_name(member.name);
  joined.set_certificate(books.host.certify(member, request.public_key()));
  joined.set_domain(invitation.domain());
  books.records.put(Key(Table::members, member.name), joined.member());
  books.records.put(repeat, joined);
  return joined;
}

void recognise(Books& books, const Peer& member, const std::string& own_name) {
  if (member.name == own_name || member.role == wire::OWNER || !books.pool().restored()) return;
  const Key key(Table::members, member.name);
  if (books.records.has(key) || books.host.room() == 0) return;
  wire::Member known;
  known.set_role(member.role);
  known.set_name(member.name);
  books.records.put(key, known);
}

void revoke(Books& books, const std::string& name, const std::string& own_name) {
  check_member_name(name);
  if (name == own_name || name == role_name(wire::OWNER)) {
    throw Error(ErrorCode::invalid,
                name + " is the pool's own server or owner, and cannot be revoked");
  }
  if (!books.records.has(Key(Table::members, name)) && !books.pool().restored()) {
    throw Error(ErrorCode::not_found, "nobody named " + name + " has joined; see `p2hp workers`");
  }
  books.records.mark(Key(Table::revoked, name));
}

bool is_revoked(Books& books, const std::string& name) {
  return books.records.has(Key(Table::revoked, name));
}

std::vector<std::string> revoked_names(Books& books) {
  std::vector<std::string> names = books.records.keys(Key(Table::revoked));
  for (std::string& key : names) key = key.substr(1, key.size() - 2);
  return names;
}

wire::WorkerList workers(Books& books) {
  const std::vector<std::string> revoked = revoked_names(books);
  const Key table(Table::members);
  wire::WorkerList list;
  books.records.scan<wire::Member>(table, table, [&](std::string_view, const wire::Member& member) {
    if (member.role() == wire::WORKER && !std::ranges::binary_search(revoked, member.name())) {
      list.add_workers()->set_name(member.name());
    }
    return true;
  });
  return list;
}

void forget_old_invitations(Books& books) {
  const std::int64_t oldest_kept = books.seconds_since_1970() - remembered.count();
  for (const std::string& key : books.records.keys(Key(Table::invitations))) {
    if (books.records.get<record::Invitation>(key)->expires() < oldest_kept)
      books.records.erase(key);
  }
}

}  // namespace p2hp::datapool::members
