#include "datapool/server/ledger/members/member_control.hpp"

#include "datapool/server/ledger/members/invitations.hpp"
#include "datapool/server/ledger/members/members.hpp"
#include "fdtp/control/access.pb.h"
#include "fdtp/control/selection.hpp"
#include "fdtp/control/text.hpp"

namespace p2hp::datapool::member_control {
namespace {

using control::Invitation;

std::vector<Invitation> all_invitations(Books& books) {
  std::vector<Invitation> views;
  for (const auto& [id, invitation, joined] : invitations::list(books)) {
    Invitation& view = views.emplace_back();
    view.set_id(id);
    view.set_state(invitation.revoked()                                 ? Invitation::REVOKED
                   : invitation.uses_left() == 0                        ? Invitation::USED
                   : invitation.expires() <= books.seconds_since_1970() ? Invitation::EXPIRED
                                                                        : Invitation::VALID);
    view.set_role(invitation.role());
    view.set_uses_left(invitation.uses_left());
    view.set_expires(control::iso_date(invitation.expires()));
    view.set_volunteer(invitation.volunteer());
    view.set_trust(invitation.trust());
    view.mutable_members()->Add(joined.begin(), joined.end());
  }
  return views;
}

control::InvitationList get_invitations(Books& books, const Peer&,
                                        const control::GetInvitations& request) {
  control::Page<control::InvitationList> page(request);
  for (Invitation& invitation : all_invitations(books)) page.add_if_matching(std::move(invitation));
  return page.reply();
}

control::InvitationList revoke_invitations(Books& books, const Peer&,
                                           const control::RevokeInvitations& request) {
  control::Page<control::InvitationList> page(request);
  std::vector<std::string> joined;
  for (Invitation& invitation : all_invitations(books)) {
    if (!page.matches(invitation)) continue;
    invitations::revoke(books, invitation.id());
    invitation.set_state(Invitation::REVOKED);
    joined.insert(joined.end(), invitation.members().begin(), invitation.members().end());
    page.add(std::move(invitation));
  }
  if (request.with_members() && !joined.empty()) members::revoke_all(books, std::move(joined));
  return page.reply();
}

control::Member view_of(Books& books, const record::Member& member) {
  control::Member view;
  view.set_name(member.name());
  view.set_role(member.role());
  view.set_volunteer(member.role() != wire::WORKER ? ""
                     : member.volunteer().empty()  ? member.name()
                                                   : member.volunteer());
  view.set_invitation(member.invitation());
  view.set_excluded(books.records.has(Key(Table::excluded, member.name())));
  view.set_revoked(members::is_revoked(books, member.name()));
  return view;
}

control::MemberList get_members(Books& books, const Peer&, const control::GetMembers& request) {
  control::Page<control::MemberList> page(request);
  for (const record::Member& member : books.records.all<record::Member>(Table::members))
    page.add_if_matching(view_of(books, member));
  return page.reply();
}

control::MemberList revoke_members(Books& books, const Peer&,
                                   const control::RevokeMembers& request) {
  control::Page<control::MemberList> page(request);
  std::vector<std::string> names;
  for (const record::Member& member : books.records.all<record::Member>(Table::members)) {
    if (page.matches(view_of(books, member))) names.push_back(member.name());
  }
  if (names.empty()) return page.reply();
  const wire::Revoked revoked = members::revoke_all(books, std::move(names));
  for (const std::string& name : revoked.names())
    page.add(view_of(books, members::find(books, name)));
  return page.reply();
}

}  // namespace

Handlers handlers() {
  return {handler(is_owner, get_invitations), handler(is_owner, revoke_invitations),
          handler(is_owner, get_members), handler(is_owner, revoke_members)};
}

}  // namespace p2hp::datapool::member_control
