#include <fmt/format.h>

#include "apps/p2hp/commands/commands.hpp"
#include "apps/p2hp/commands/connect.hpp"
#include "fdtp/identity/token.hpp"
#include "fdtp/values/quantities.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

datapool::Session connect_as_owner(const std::string& command) {
  const Home home = Home::from_environment();
  if (home.is_set_up() && find_member(home.settings(), wire::OWNER) == nullptr) {
    throw Error(
        ErrorCode::denied,
        fmt::format("only the pool's owner may {0}; run `p2hp {0}` on its server", command));
  }
  return connect_to_real_pool();
}

}  // namespace

int invite(const InviteFlags& flags) {
  wire::Invite request;
  request.set_role(role_named(flags.role));
  if (request.role() == wire::STRANGER) {
    throw Error(ErrorCode::invalid, "there is no role " + in_quotes(flags.role) +
                                        "; invite a worker, user, dispatcher or monitor");
  }
  if (!flags.domain.empty()) check_member_name(flags.domain);
  request.set_secret(random_secret());
  request.set_uses(flags.uses.value_or(1));
  request.set_lifetime_seconds(
      std::chrono::ceil<std::chrono::seconds>(parse_duration(flags.expires)).count());
  request.set_domain(flags.domain);
  const auto directory = connect_as_owner("invite").call<wire::Directory>(wire::DATAPOOL, request);

  wire::Token token;
  *token.mutable_addresses() = directory.addresses();
  token.set_authority_fingerprint(fingerprint_of(Home::from_environment().authority().certificate));
  token.set_secret(request.secret());
  token.set_role(request.role());
  fmt::print("{}\n", encode_token(token));
  return 0;
}

int revoke(const std::string& name) {
  check_member_name(name);
  wire::Revoke request;
  request.set_name(name);
  connect_as_owner("revoke").call<wire::Revoked>(wire::DATAPOOL, request);
  return 0;
}

}  // namespace p2hp::cli
