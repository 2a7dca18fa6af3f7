#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "apps/p2hp/cluster/temporary_worker.hpp"
#include "apps/p2hp/commands/commands.hpp"
#include "apps/p2hp/node/enrolment.hpp"
#include "apps/p2hp/node/settings.hpp"
#include "apps/p2hp/node/site.hpp"
#include "apps/p2hp/node/starting.hpp"
#include "apps/p2hp/posix/streams.hpp"
#include "fdtp/identity/sharing.hpp"
#include "fdtp/identity/token.hpp"
#include "fdtp/schema/conversions.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::cli {
namespace {

bool has_joined_with(const wire::Token& token, const wire::NodeSettings& settings) {
  const auto& used = settings.invitations();
  return find_member(settings, token.role()) != nullptr &&
         std::ranges::find(used, Digest::of(token.secret()).bytes()) != used.end();
}

wire::NodeSettings settings_for(const Home& home, const wire::Token& token) {
  wire::NodeSettings settings;
  if (home.is_set_up()) {
    settings = home.settings();
    if (fingerprint_of(home.authority().certificate) != token.authority_fingerprint()) {
      throw Error(ErrorCode::invalid, home.folder().string() +
                                          " belongs to another pool; set "
                                          "P2HP_HOME to a new folder for this one");
    }
    if (token.role() == wire::DATAPOOL) {
      if (!has_joined_with(token, settings) || !is_enrolled_here(home, settings)) {
        throw Error(ErrorCode::invalid, home.folder().string() +
                                            " is in the pool already, and a site needs a home of "
                                            "its own; set P2HP_HOME to a new folder");
      }
    } else if (find_member(settings, wire::DATAPOOL) != nullptr) {
      throw Error(ErrorCode::invalid, home.folder().string() +
                                          " is the home of the pool's own server; to join from "
                                          "this PC too, set P2HP_HOME to a new folder");
    }
  }
  *settings.mutable_pool() = token.addresses();
  return settings;
}

/// The new certificate replaces the one that the role had.
void use_invitation(const Home& home, const wire::Token& token, const NodeFlags& flags,
                    wire::NodeSettings& settings) {
  const bool is_first = !home.is_set_up();
  const wire::Member* const earlier = find_member(settings, token.role());
  wire::Join request;
  request.set_name(
      flags.name.value_or(earlier != nullptr ? earlier->name() : default_name(token.role())));
  request.set_volunteer(flags.volunteer.value_or(""));
  settings.add_invitations(std::string(Digest::of(token.secret()).bytes()));
  const wire::Member member = enrol(home, token, request, settings);
  fmt::print(stderr, "joined as the {} {}{}\n", role_name(member.role()), member.name(),
             member.name() == request.name()
                 ? ""
                 : ", since " + request.name() + " is taken, by a member or by one that has left");
  if (is_first && fs::exists(home.private_pool() / datapool_folder)) {
    fmt::print(stderr,
               "commands here no longer use the private pool; for its jobs and data, set P2HP_HOME "
               "to {} and run `p2hp up`\n",
               home.private_pool().folder().string());
  }
}

/// False if the pool no longer accepts the original, so that only the invitation can help.
bool try_cloning(const Home& home, const NodeFlags& flags, wire::NodeSettings& settings) {
  try {
    fmt::print(stderr, "{}\n", enrol_clone(home, flags.name, settings));
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::denied) throw;
    return false;
  }
}

/// Repeating a join on the same PC changes nothing.
NodePlan plan_node(const Home& home, const wire::Token& token, const NodeFlags& flags) {
  NodePlan plan{settings_for(home, token)};
  wire::NodeSettings& settings = plan.settings;
  if (flags.listen == "none" && token.role() != wire::WORKER) {
    throw Error(ErrorCode::invalid,
                "others must dial a " + role_name(token.role()) + "; --listen none is for workers");
  }
  apply(flags, settings);
  const bool is_new_here = !is_enrolled_here(home, settings);
  const bool clones =
      is_new_here && token.role() == wire::WORKER && has_joined_with(token, settings);
  if (is_new_here) {
    if (token.role() == wire::WORKER) forget_addresses(flags, settings);
    remove_members(settings, [&](wire::Role role) {
      return !is_personal(role) && (role != wire::WORKER || !clones);
    });
  }
  // Whatever can fail here does so before the invitation is used.
  if (token.role() != wire::WORKER || has_port(settings)) open_listener(plan, false);
  if (clones && !try_cloning(home, flags, settings)) {
    remove_members(settings, [](wire::Role role) { return role == wire::WORKER; });
  }
  if (!has_joined_with(token, settings)) use_invitation(home, token, flags, settings);
  enlist(home, settings);
  mark_as_here(home, settings);
  home.save(settings);
  return plan;
}

void join_as_user(const wire::Token& token, const NodeFlags& flags) {
  if (flags.slots || flags.listen || flags.advertise || flags.install_service) {
    throw Error(ErrorCode::invalid,
                "this invitation is for a user, who runs no node and takes no --slots, --listen, "
                "--advertise or --install-service; `p2hp invite` without --role makes one for a "
                "worker");
  }
  const Home home = shared_home(Home::from_environment());
  wire::NodeSettings settings = settings_for(home, token);
  if (flags.name) check_member_name(*flags.name);
  make_private_folder(home.folder());
  if (!has_joined_with(token, settings)) use_invitation(home, token, flags, settings);
  home.save(settings);
}

}  // namespace

int join(const std::string& text, const NodeFlags& flags) {
  const wire::Token token =
      decode_token(text == "-" ? read_up_to(STDIN_FILENO, limits::mebibyte) : text);
  if (flags.volunteer && token.role() != wire::WORKER) {
    throw Error(ErrorCode::invalid, "--volunteer is for workers, and this invitation is for a " +
                                        role_name(token.role()) + "; leave it out");
  }
  if (flags.temporary && flags.always == false) {
    throw Error(ErrorCode::invalid, "a temporary worker always computes; leave --always=false out");
  }
  if (flags.temporary) return join_temporarily(token, flags);
  if (flags.lifetime || flags.idle || !flags.preferences.empty()) {
    throw Error(ErrorCode::invalid,
                "--for, --idle and --pref go with --temporary; `p2hp prefs` sets the preferences "
                "of a PC that stays");
  }
  if (token.role() == wire::DATAPOOL && flags.slots.value_or(0) > 0) {
    throw Error(ErrorCode::invalid,
                "a site runs no tasks; to compute here too, join with a worker's invitation and "
                "another P2HP_HOME");
  }
  if (token.role() == wire::USER) {
    join_as_user(token, flags);
    return 0;
  }
  settings_for(Home::from_environment(), token);  // a wrong token must not cost a running node
  return start_node(flags, [&](const Home& home) { return plan_node(home, token, flags); });
}

}  // namespace p2hp::cli
