#include <fmt/format.h>

#include <algorithm>

#include "apps/p2hp/commands/commands.hpp"
#include "apps/p2hp/node/node.hpp"
#include "apps/p2hp/node/settings.hpp"
#include "datapool/client/joining.hpp"
#include "fdtp/identity/token.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::cli {
namespace {

wire::NodeSettings settings_for(const Home& home, const wire::Token& token) {
  wire::NodeSettings settings;
  if (home.is_set_up()) {
    settings = home.settings();
    if (fingerprint_of(home.authority().certificate) != token.authority_fingerprint()) {
      throw Error(ErrorCode::invalid, home.folder().string() +
                                          " belongs to another pool; set "
                                          "P2HP_HOME to a new folder for this one");
    }
    if (find_member(settings, wire::DATAPOOL) != nullptr) {
      throw Error(ErrorCode::invalid, home.folder().string() +
                                          " is the home of the pool's own server; to join from "
                                          "this PC too, set P2HP_HOME to a new folder");
    }
  }
  *settings.mutable_pool() = token.addresses();
  return settings;
}

/// Repeating a join changes nothing. A new invitation replaces the certificate of its role.
void enrol(const Home& home, const wire::Token& token, const NodeFlags& flags,
           wire::NodeSettings& settings) {
  const std::string invitation(Digest::of(token.secret()).bytes());
  if (std::ranges::find(settings.invitations(), invitation) != settings.invitations().end()) return;
  // The key is kept from the start, so that a join whose answer was lost can be repeated.
  const fs::path key_file = home / ("joining-" + role_name(token.role()) + ".key");
  if (!fs::exists(key_file)) write_file_durably(key_file, make_key());
  const std::string key = read_file(key_file);

  const wire::Member* const earlier = find_member(settings, token.role());
  const std::string name =
      flags.name.value_or(earlier != nullptr ? earlier->name() : default_name(token.role()));
  const auto [joined, authority] = datapool::join_pool(token, name, key);
  home.save_authority({authority, ""});
  home.save(joined.member().role(), {joined.certificate(), key});
  auto& members = *settings.mutable_members();
  const auto same_role = [&](const wire::Member& member) { return member.role() == token.role(); };
  members.erase(std::remove_if(members.begin(), members.end(), same_role), members.end());
  *settings.add_members() = joined.member();
  settings.add_invitations(invitation);
  if (!joined.domain().empty()) settings.set_domain(joined.domain());
  home.save(settings);
  fs::remove(key_file);
  fmt::print(stderr, "joined as the {} {}{}\n", role_name(joined.member().role()),
             joined.member().name(),
             joined.member().name() == name ? "" : ", since " + name + " is taken");
  if (settings.members_size() == 1 && fs::exists(home.private_pool() / datapool_folder)) {
    fmt::print(stderr,
               "commands here no longer use the private pool; for its jobs and data, set P2HP_HOME "
               "to {} and run `p2hp up`\n",
               home.private_pool().folder().string());
  }
}

}  // namespace

int join(const std::string& text, const NodeFlags& flags) {
  const wire::Token token =
      decode_token(text == "-" ? read_file("/dev/stdin", limits::mebibyte) : text);
  const Home home = Home::from_environment();
  if (token.role() == wire::USER) {
    if (flags.slots || flags.listen || flags.advertise) {
      throw Error(ErrorCode::invalid,
                  "this invitation is for a user, who runs no node and takes no --slots, --listen "
                  "or --advertise; `p2hp invite` without --role makes one for a worker");
    }
    wire::NodeSettings settings = settings_for(home, token);
    if (flags.name) check_member_name(*flags.name);
    make_private_folder(home.folder());
    enrol(home, token, flags, settings);
    home.save(settings);
    return 0;
  }
  return run_node(home, flags.detach, [&] {
    NodePlan plan{settings_for(home, token)};
    apply(flags, plan.settings);
    // Whatever can fail here does so before the invitation is used.
    if (token.role() != wire::WORKER || listens(plan.settings)) open_listener(plan, false);
    enrol(home, token, flags, plan.settings);
    home.save(plan.settings);
    return plan;
  });
}

}  // namespace p2hp::cli
