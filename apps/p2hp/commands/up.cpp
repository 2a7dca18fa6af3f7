#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <csignal>
#include <thread>

#include "apps/p2hp/commands/commands.hpp"
#include "apps/p2hp/node/node.hpp"
#include "apps/p2hp/node/settings.hpp"
#include "datapool/client/private_pool.hpp"
#include "datapool/server/store/format.hpp"
#include "fdtp/values/time.hpp"

namespace p2hp::cli {
namespace {

constexpr Duration longest_stop = 60s;

/// Makes the pool's authority, and with it a certificate for each role of its first node.
void found_pool(const Home& home, const std::string& name, wire::NodeSettings& settings) {
  const Identity authority = make_authority();
  home.save_authority(authority);
  for (const wire::Role role :
       {wire::DATAPOOL, wire::MONITOR, wire::DISPATCHER, wire::WORKER, wire::OWNER}) {
    wire::Member& member = *settings.add_members();
    member.set_role(role);
    member.set_name(role == wire::OWNER ? "owner" : name);
    home.save(role, issue_identity(authority, {role, member.name()}));
  }
}

/// False if no node runs in the home.
bool stop_node(const Home& home) {
  const std::optional<pid_t> node = home.node_id();
  if (!node) return false;
  if (*node <= 0)
    throw Error(ErrorCode::failed, "the node runs in another container; stop it there");
  if (::kill(*node, SIGTERM) != 0 && errno != ESRCH)
    throw os_error(fmt::format("cannot stop process {}", *node));
  ::kill(*node, SIGCONT);
  for (const Instant deadline = Clock::now() + longest_stop; home.node_id() == node;) {
    if (Clock::now() > deadline) {
      throw Error(ErrorCode::failed,
                  fmt::format("the node has not stopped; `kill -9 {}` is safe", *node));
    }
    std::this_thread::sleep_for(2ms);
  }
  return true;
}

/// The new pool takes over the private one's jobs and data, which would otherwise be out of sight.
void adopt_private_store(const Home& home) {
  const Home private_home = home.private_pool();
  if (!fs::exists(private_home / datapool_folder) || fs::exists(home / datapool_folder)) return;
  datapool::check_format(private_home / datapool_folder);
  const Descriptor users =
      open_file(private_home / datapool::PrivatePool::users_lock, O_RDWR | O_CREAT);
  // The private pool itself takes this lock for a moment now and then.
  for (const Instant deadline = Clock::now() + 1s; ::flock(users.get(), LOCK_EX | LOCK_NB) != 0;) {
    if (Clock::now() > deadline) {
      throw Error(
          ErrorCode::failed,
          "a command is using this home's private pool; let it end, then run `p2hp up` again");
    }
    std::this_thread::sleep_for(2ms);
  }
  stop_node(private_home);
  fs::rename(private_home / datapool_folder, home / datapool_folder);
  sync_folder(private_home.folder());
  sync_folder(home.folder());
}

NodePlan plan_node(const Home& home, const NodeFlags& flags) {
  datapool::check_format(home / datapool_folder);
  const bool founding = !home.is_set_up();
  NodePlan plan{founding ? wire::NodeSettings() : home.settings()};
  const bool serves = founding || find_member(plan.settings, wire::DATAPOOL) != nullptr;
  if (!founding && flags.name && *flags.name != plan.settings.members(0).name()) {
    throw Error(ErrorCode::invalid, "this node is named " + plan.settings.members(0).name() +
                                        " in its certificate, and cannot be renamed");
  }
  if (!serves && !listens(plan.settings) && find_member(plan.settings, wire::WORKER) == nullptr) {
    throw Error(ErrorCode::invalid,
                home.folder().string() +
                    " has joined a pool as a user, and has "
                    "nothing to run; set P2HP_HOME to a new folder for a pool of your own");
  }
  apply(flags, plan.settings);
  if (serves || listens(plan.settings)) open_listener(plan, serves);
  if (founding) adopt_private_store(home);
  if (founding) found_pool(home, flags.name.value_or(default_name(wire::DATAPOOL)), plan.settings);
  home.save(plan.settings);
  return plan;
}

}  // namespace

int up(const NodeFlags& flags) {
  const Home home = Home::from_environment();
  return run_node(home, flags.detach, [&] { return plan_node(home, flags); });
}

int private_pool(const std::string& folder) {
  const Home home(folder);
  return run_node(home, true, [&] {
    NodePlan plan = plan_node(home, {.listen = "127.0.0.1:0"});
    plan.is_private = true;
    return plan;
  });
}

int down() {
  const Home home = Home::from_environment();
  const bool stopped_node = stop_node(home);
  const bool stopped_private_pool = stop_node(home.private_pool());
  if (!stopped_node && !stopped_private_pool) {
    fmt::print(stderr, "nothing is running in {}\n", home.folder().string());
  }
  return 0;
}

}  // namespace p2hp::cli
