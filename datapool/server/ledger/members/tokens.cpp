#include "datapool/server/ledger/members/tokens.hpp"

#include <fmt/format.h>

#include "datapool/server/ledger/members/invitations.hpp"
#include "datapool/server/ledger/members/members.hpp"
#include "datapool/server/ledger/members/tokens.pb.h"
#include "fdtp/control/access.pb.h"
#include "fdtp/control/selection.hpp"
#include "fdtp/control/text.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/quantities.hpp"

namespace p2hp::datapool::tokens {
namespace {

constexpr std::size_t most_per_member = 100;
constexpr std::size_t least_secret = 16;
constexpr std::size_t most_secret = 64;

control::Token view_of(Books& books, const Digest& digest, const record::AccessToken& token) {
  control::Token view;
  view.set_id(invitations::id_of(digest));
  view.set_name(token.name());
  view.set_member(token.member().name());
  view.set_role(token.member().role());
  view.set_read_only(token.read_only());
  view.set_created(control::iso_date(token.created()));
  view.set_expires(token.has_expires() ? control::iso_date(token.expires()) : "");
  view.set_expired(token.has_expires() && token.expires() <= books.seconds_since_1970());
  return view;
}

/// By their keys. Those of revoked members are left out.
std::map<std::string, control::Token> visible_to(Books& books, const Peer& user) {
  std::map<std::string, control::Token> tokens;
  for (const std::string& key : books.records.keys(Key(Table::access_tokens))) {
    const auto token = *books.records.get<record::AccessToken>(key);
    const std::string& member = token.member().name();
    if (has_access(user, member) && !members::is_revoked(books, member))
      tokens[key] = view_of(books, digest_in(key), token);
  }
  return tokens;
}

void make_room(Books& books, const Peer& user) {
  books.require_room();
  auto own = visible_to(books, {wire::USER, user.name});
  if (own.size() < most_per_member) return;
  const auto expired = std::ranges::find_if(own, [](auto& each) { return each.second.expired(); });
  if (expired != own.end()) return books.records.erase(expired->first);
  throw Error(ErrorCode::invalid,
              fmt::format("a member has at most {} tokens; revoke one with `p2hp token revoke`",
                          most_per_member));
}

record::AccessToken new_token(Books& books, const Peer& user, const control::CreateToken& request) {
  if (request.name().size() > limits::name_bytes) {
    throw Error(ErrorCode::invalid,
                fmt::format("a token's name has at most {} bytes", limits::name_bytes));
  }
  record::AccessToken token;
  token.mutable_member()->set_role(user.role);
  token.mutable_member()->set_name(user.name);
  token.set_name(request.name());
  token.set_read_only(request.read_only());
  token.set_created(books.seconds_since_1970());
  if (in_lower_case(request.expires()) == "never") return token;
  const auto lifetime = parse_duration(request.has_expires() ? request.expires() : "90d");
  token.set_expires(token.created() + std::chrono::ceil<std::chrono::seconds>(lifetime).count());
  return token;
}

control::TokenList create(Books& books, const Peer& user, const control::CreateToken& request) {
  control::Page<control::TokenList> page(request);
  if (request.secret().size() < least_secret || request.secret().size() > most_secret) {
    throw Error(ErrorCode::invalid, fmt::format("a token's secret has {} to {} random bytes",
                                                least_secret, most_secret));
  }
  // With the name in it, no member can come by another's token through the same secret.
  const std::string text = "p2hpt_" + Digest::of(user.name + "/" + request.secret()).hex();
  const Key key(Table::access_tokens, Digest::of(text));
  if (!books.records.has(key)) {
    make_room(books, user);
    books.records.put(key, new_token(books, user, request));
  }
  control::Token view =
      view_of(books, digest_in(key), *books.records.get<record::AccessToken>(key));
  view.set_token(text);
  page.add(std::move(view));
  return page.reply();
}

control::TokenList get(Books& books, const Peer& user, const control::GetTokens& request) {
  control::Page<control::TokenList> page(request);
  for (auto& [key, token] : visible_to(books, user)) page.add_if_matching(std::move(token));
  return page.reply();
}

control::TokenList withdraw(Books& books, const Peer& user, const control::RevokeTokens& request) {
  control::Page<control::TokenList> page(request);
  for (auto& [key, token] : visible_to(books, user)) {
    if (!page.matches(token)) continue;
    books.records.erase(key);
    page.add(std::move(token));
  }
  return page.reply();
}

control::Token check(Books& books, const Peer&, const control::CheckToken& request) {
  const Digest digest = Digest::from_bytes(request.digest());
  const auto token = books.records.get<record::AccessToken>(Key(Table::access_tokens, digest));
  if (!token || members::is_revoked(books, token->member().name())) {
    throw Error(ErrorCode::denied,
                "the token is unknown or has been revoked; `p2hp token create` makes one");
  }
  control::Token view = view_of(books, digest, *token);
  if (!view.expired()) return view;
  throw Error(ErrorCode::denied,
              "the token expired at " + view.expires() + "; `p2hp token create` makes a new one");
}

}  // namespace

Handlers handlers() {
  return {handler(is_user, create), handler(is_user, get), handler(is_user, withdraw),
          handler(is_datapool, check)};
}

}  // namespace p2hp::datapool::tokens
