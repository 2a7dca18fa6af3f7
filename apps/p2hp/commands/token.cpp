#include <fmt/format.h>

#include "apps/p2hp/commands/connect.hpp"
#include "apps/p2hp/output/objects.hpp"
#include "apps/p2hp/usage.hpp"
#include "fdtp/control/access.pb.h"
#include "fdtp/control/encodings.hpp"
#include "fdtp/control/text.hpp"
#include "fdtp/values/pattern.hpp"

namespace p2hp::cli {
namespace {

struct Flags {
  std::optional<std::string> name;
  std::optional<std::string> expires;
  std::string id;
  bool read_only = false;
  bool json = false;
};

int create(const Flags& flags) {
  control::CreateToken request;
  request.set_name(control::as_text(flags.name.value_or("")));
  if (flags.expires) request.set_expires(control::as_text(*flags.expires));
  request.set_read_only(flags.read_only);
  const auto made = connect_to_real_pool().call<control::TokenList>(request).tokens(0);
  fmt::print("{}", flags.json ? control::to_json(made, {}, control::Layout::indented)
                              : made.token() + "\n");
  return 0;
}

Row row_of(const control::Token& token) {
  return {token.id(),
          or_dash(token.name()),
          token.member(),
          role_name(token.role()) + (token.read_only() ? ", read-only" : ""),
          token.created(),
          token.expired() ? "expired" : token.expires().empty() ? "never" : token.expires()};
}

int report(const control::TokenList& list, bool json) {
  return report_objects(list, list.tokens(), json,
                        {"ID", "NAME", "MEMBER", "RIGHTS", "CREATED", "EXPIRES"}, row_of,
                        "there are no tokens; `p2hp token create` makes one");
}

int list(const Flags& flags) {
  control::GetTokens request;
  request.set_order("created");
  return report(connect_to_real_pool().call<control::TokenList>(request), flags.json);
}

int withdraw(const Flags& flags) {
  control::RevokeTokens request;
  const std::string given = as_pattern(control::as_text(flags.id));
  request.add_match()->set_id(given);
  if (!given.empty()) request.add_match()->set_name(given);
  datapool::Session session = connect_to_real_pool();
  if (!given.empty()) request.mutable_match(1)->set_member(session.member().name);
  const auto revoked = session.call<control::TokenList>(request);
  if (!revoked.tokens().empty()) return report(revoked, flags.json);
  throw Error(ErrorCode::not_found,
              "you have no token of that id or name; `p2hp token list` lists them");
}

int print_authority() {
  const Home home = Home::from_environment();
  if (!home.is_set_up()) connect_to_real_pool();  // which says why there is none
  fmt::print("{}", home.authority().certificate);
  return 0;
}

}  // namespace

void add_token_commands(Command& p2hp) {
  static Flags flags;
  Command token = p2hp.add("token", "Let curl, scripts and Prometheus use the pool over HTTPS",
                           "p2hp token create --name ci");
  token
      .add("create", "Print a new token, which has your rights",
           "p2hp token create --name prometheus --read-only --expires never",
           [] { return create(flags); })
      .option("--name", flags.name, "What it is for")
      .option("--expires", flags.expires, "How long it lasts: 12h, 90d (default), never")
      .flag("--read-only", flags.read_only, "It can change nothing")
      .json_flag(flags.json);
  token
      .add("list", "List your tokens; for the pool's owner, all", "p2hp token list",
           [] { return list(flags); })
      .json_flag(flags.json);
  token.add("revoke", "End a token at once", "p2hp token revoke ci", [] { return withdraw(flags); })
      .option("ID", flags.id, "As `p2hp token list` shows it, or the name of one of yours")
      .json_flag(flags.json);
  token.add("authority", "Print the certificate with which clients check the pool's server",
            "p2hp token authority > pool.pem", print_authority);
}

}  // namespace p2hp::cli
