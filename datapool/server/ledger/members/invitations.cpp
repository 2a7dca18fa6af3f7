#include "datapool/server/ledger/members/invitations.hpp"

#include <fmt/chrono.h>

#include "datapool/server/ledger/members/members.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::datapool::invitations {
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

std::map<std::string, std::vector<std::string>> members_by_invitation(Books& books) {
  std::map<std::string, std::vector<std::string>> joined;
  for (const record::Member& member : books.records.all<record::Member>(Table::members)) {
    if (!members::is_revoked(books, member.name()))
      joined[member.invitation()].push_back(member.name());
  }
  return joined;
}

}  // namespace

std::string id_of(const Digest& of_secret) {
  return of_secret.hex().substr(0, 12);
}

void invite(Books& books, const wire::Invite& request) {
  const wire::Role role = request.role();
  if (role == wire::OWNER || role == wire::STRANGER || !wire::Role_IsValid(role)) {
    throw Error(ErrorCode::invalid, "a pool takes no further " + role_name(role) +
                                        "; invite a worker, dispatcher, monitor, datapool or user");
  }
  if (request.secret().size() < least_secret || request.uses() == 0) {
    throw Error(ErrorCode::invalid, "an invitation needs a secret and at least one use");
  }
  if (request.lifetime_seconds() > std::uint64_t(longest_lifetime.count())) {
    throw Error(ErrorCode::invalid, "an invitation lasts at most ten years");
  }
  if (!request.domain().empty()) check_member_name(request.domain());
  if (!request.volunteer().empty()) check_member_name(request.volunteer());
  if (books.records.has(invitation_key(request.secret()))) return;

  record::Invitation invitation;
  invitation.set_role(role);
  invitation.set_uses_left(request.uses());
  invitation.set_expires(books.seconds_since_1970() + std::int64_t(request.lifetime_seconds()));
  invitation.set_domain(request.domain());
  invitation.set_volunteer(request.volunteer());
  invitation.set_trust(request.trusted()    ? wire::TRUSTED
                       : request.uses() > 1 ? wire::OPEN
                                            : wire::INVITED);
  books.records.put(invitation_key(request.secret()), invitation);
}

record::Invitation use(Books& books, const std::string& secret) {
  auto invitation = books.records.get<record::Invitation>(invitation_key(secret));
  if (!invitation) throw refusal("the pool does not know this invitation");
  if (invitation->revoked()) throw refusal("the invitation has been revoked");
  if (invitation->uses_left() == 0) throw refusal("the invitation has already been used");
  if (invitation->expires() <= books.seconds_since_1970()) {
    throw refusal(fmt::format("the invitation expired at {:%Y-%m-%d %H:%M:%S} UTC",
                              fmt::gmtime(invitation->expires())));
  }
  invitation->set_uses_left(invitation->uses_left() - 1);
  books.records.put(invitation_key(secret), *invitation);
  return *invitation;
}

std::vector<Listed> list(Books& books) {
  auto joined = members_by_invitation(books);
  std::vector<Listed> all;
  for (const std::string& key : books.records.keys(Key(Table::invitations))) {
    const std::string id = id_of(digest_in(key));
    all.push_back({id, *books.records.get<record::Invitation>(key), std::move(joined[id])});
  }
  return all;
}

void revoke(Books& books, const std::string& id) {
  for (const std::string& key : books.records.keys(Key(Table::invitations))) {
    if (id_of(digest_in(key)) != id) continue;
    record::Invitation invitation = *books.records.get<record::Invitation>(key);
    invitation.set_revoked(true);
    books.records.put(key, invitation);
  }
}

void forget_old(Books& books) {
  const std::int64_t oldest_kept = books.seconds_since_1970() - remembered.count();
  std::map<std::string, std::string> old;  // keys by id
  for (const std::string& key : books.records.keys(Key(Table::invitations))) {
    if (books.records.get<record::Invitation>(key)->expires() < oldest_kept)
      old[id_of(digest_in(key))] = key;
  }
  if (old.empty()) return;
  const std::vector<std::string> revoked = members::revoked_names(books);
  const Key table(Table::members);
  books.records.scan<record::Member>(table, table, [&](auto, const record::Member& member) {
    if (!std::ranges::binary_search(revoked, member.name())) old.erase(member.invitation());
    return !old.empty();
  });
  for (const auto& [id, key] : old) books.records.erase(key);
}

}  // namespace p2hp::datapool::invitations
