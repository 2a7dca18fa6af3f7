#include "datapool/server/ledger/members/admission.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "datapool/server/ledger/members/invitations.hpp"
#include "datapool/server/ledger/members/members.hpp"
#include "fdtp/identity/validity.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool::admission {
namespace {

/// So that members who name themselves after the powers of two cannot make a number overflow.
constexpr std::uint64_t widest_step = 1 << 20;

std::string free_name(Books& books, const std::string& wanted) {
  const auto is_taken = [&](const std::string& name) {
    return name == books.own_name || name == role_name(wire::OWNER) ||
           books.records.has(Key(Table::members, name)) || members::is_revoked(books, name);
  };
  const auto numbered = [&](std::uint64_t copy) {
    const std::string suffix = copy == 1 ? "" : fmt::format("-{}", copy);
    return wanted.substr(0, limits::member_name_bytes - suffix.size()) + suffix;
  };
  // By doubling and halving, since thousands of PCs may have one name.
  std::uint64_t taken = 0;
  std::uint64_t free = 1;
  while (is_taken(numbered(free))) taken = std::exchange(free, free + std::min(free, widest_step));
  while (free - taken > 1) {
    const std::uint64_t middle = std::midpoint(taken, free);
    (is_taken(numbered(middle)) ? taken : free) = middle;
  }
  return numbered(free);
}

std::int64_t expiry_of_temporary(Books& books) {
  return books.seconds_since_1970() + std::chrono::seconds(temporary_certificate_lifetime).count();
}

/// The pool forgets temporary workers, but running nodes remember revocations and standings by
/// name. So such a name must never be given again.
std::string unique_name(const std::string& wanted, const std::string& public_key) {
  const std::string suffix = "-" + Digest::of(public_key).hex().substr(0, 8);
  return wanted.substr(0, limits::member_name_bytes - suffix.size()) + suffix;
}

wire::Joined certify(Books& books, const Peer& member, const std::string& public_key,
                     bool temporary) {
  wire::Joined joined;
  joined.mutable_member()->set_role(member.role);
  joined.mutable_member()->set_name(member.name);
  joined.set_certificate(books.host.certify(
      member, public_key, temporary ? temporary_certificate_lifetime : certificate_lifetime));
  return joined;
}

/// Whether joining again would be a way round an exclusion: it is of an excluded PC's volunteer, or
/// takes the name of one that has left.
bool follows_excluded(Books& books, const record::Member& member, const std::string& name) {
  if (member.role() != wire::WORKER || member.trust() == wire::TRUSTED) return false;
  return std::ranges::any_of(books.records.names(Table::excluded), [&](const std::string& liar) {
    return members::find(books, liar).volunteer() == member.volunteer() ||
           (liar == name && members::is_revoked(books, liar));
  });
}

wire::Joined admit(Books& books, record::Member member, const std::string& name,
                   const std::string& public_key) {
  const bool temporary = members::is_temporary(member);
  member.set_name(free_name(books, temporary ? unique_name(name, public_key) : name));
  if (temporary) {
    member.set_temporary_until(expiry_of_temporary(books));
    books.records.mark(Key(Table::temporary, member.name()));
  }
  if (follows_excluded(books, member, name)) {
    books.records.mark(Key(Table::excluded, member.name()));
    books.directory_changed = true;
  }
  books.records.put(Key(Table::members, member.name()), member);
  members::tell(books, "member.joined", member, "has joined");
  return certify(books, {member.role(), member.name()}, public_key, temporary);
}

}  // namespace

wire::Joined join(Books& books, const wire::Join& request) {
  const Key repeat(Table::joins, Digest::of(request.secret()), Digest::of(request.public_key()));
  if (auto joined = books.records.get<wire::Joined>(repeat)) return std::move(*joined);
  check_member_name(request.name());
  if (!request.volunteer().empty()) check_member_name(request.volunteer());
  const record::Invitation invitation = invitations::use(books, request.secret());
  record::Member member;
  member.set_role(invitation.role());
  member.set_volunteer(invitation.volunteer().empty() ? request.volunteer()
                                                      : invitation.volunteer());
  // Not the volunteer that the PC names itself, nor a user who takes that name later.
  if (!invitation.volunteer().empty() &&
      std::ranges::binary_search(members::user_names(books), invitation.volunteer())) {
    member.set_user(invitation.volunteer());
  }
  member.set_trust(invitation.trust());
  member.set_invitation(invitations::id_of(Digest::of(request.secret())));
  if (request.temporary() && member.role() == wire::WORKER) {
    member.set_temporary_until(expiry_of_temporary(books));
    if (member.volunteer().empty()) member.set_volunteer(request.name());
  }
  wire::Joined joined = admit(books, member, request.name(), request.public_key());
  joined.set_domain(invitation.domain());
  books.records.put(repeat, joined);
  return joined;
}

wire::Joined clone(Books& books, const Peer& original, const wire::Clone& request) {
  const Key repeat(Table::joins, Digest::of(original.name), Digest::of(request.public_key()));
  if (auto joined = books.records.get<wire::Joined>(repeat)) return std::move(*joined);
  check_member_name(request.name());
  members::require_other(books, original.name, "be copied; join with an invitation");
  if (books.records.has(Key(Table::excluded, original.name))) {
    throw Error(ErrorCode::denied, original.name + " is excluded, and its copies may not enrol");
  }
  record::Member member = members::find(books, original.name);
  record::Member first = member;
  while (!first.original().empty()) first = members::find(books, first.original());
  if (first.clones() == limits::clones) {
    throw Error(ErrorCode::denied, fmt::format("{} has {} copies already; join with an invitation",
                                               first.name(), limits::clones));
  }
  first.set_role(wire::WORKER);
  first.set_clones(first.clones() + 1);
  books.records.put(Key(Table::members, first.name()), first);
  member.set_role(wire::WORKER);
  member.set_original(original.name);
  member.clear_clones();
  const wire::Joined joined = admit(books, member, request.name(), request.public_key());
  books.records.put(repeat, joined);
  return joined;
}

wire::Joined renew(Books& books, const Peer& member, const wire::Renew& request) {
  record::Member known = members::find(books, member.name);
  if (members::is_temporary(known)) {
    known.set_temporary_until(expiry_of_temporary(books));
    books.records.put(Key(Table::members, member.name), known);
  }
  return certify(books, member, request.public_key(), members::is_temporary(known));
}

}  // namespace p2hp::datapool::admission
