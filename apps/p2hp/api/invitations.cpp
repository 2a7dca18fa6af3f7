#include "apps/p2hp/api/invitations.hpp"

#include "datapool/server/ledger/members/invitations.hpp"
#include "fdtp/control/selection.hpp"
#include "fdtp/identity/token.hpp"
#include "fdtp/values/quantities.hpp"

namespace p2hp::cli::api {
namespace {

wire::Invite invite_for(const control::CreateInvitation& request) {
  wire::Invite invite;
  invite.set_role(request.has_role() ? request.role() : wire::WORKER);
  if (!request.domain().empty()) check_member_name(request.domain());
  if (invite.role() != wire::WORKER &&
      (request.has_volunteer() || request.trusted() || !request.domain().empty())) {
    throw Error(ErrorCode::invalid,
                "--domain, --volunteer and --trusted are for workers; leave out --role");
  }
  if (request.has_volunteer()) check_member_name(request.volunteer());
  invite.set_volunteer(request.volunteer());
  invite.set_trusted(request.trusted());
  invite.set_secret(request.secret());
  invite.set_uses(request.has_uses() ? request.uses() : 1);
  const auto lifetime = parse_duration(request.has_expires() ? request.expires() : "24h");
  invite.set_lifetime_seconds(std::chrono::ceil<std::chrono::seconds>(lifetime).count());
  invite.set_domain(request.domain());
  return invite;
}

}  // namespace

void check(const control::CreateInvitation& request) {
  invite_for(request);
}

control::InvitationList create_invitation(datapool::Session& session, const Home& home,
                                          const control::CreateInvitation& request) {
  control::Page<control::InvitationList> page(request);
  const wire::Invite invite = invite_for(request);
  const auto directory = session.call<wire::Directory>(wire::DATAPOOL, invite);
  wire::Token token;
  *token.mutable_addresses() = directory.addresses();
  token.set_authority_fingerprint(fingerprint_of(home.authority().certificate));
  token.set_secret(invite.secret());
  token.set_role(invite.role());

  control::Invitation made;
  if (request.fields_size() != 1 || request.fields(0) != "token") {
    control::GetInvitations question;
    question.add_match()->set_id(datapool::invitations::id_of(Digest::of(invite.secret())));
    const auto listed = session.call<control::InvitationList>(question);
    if (!listed.invitations().empty()) made = listed.invitations(0);
  }
  made.set_token(encode_token(token));
  page.add(std::move(made));
  return page.reply();
}

}  // namespace p2hp::cli::api
