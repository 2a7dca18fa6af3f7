#include <fcntl.h>
#include <fmt/format.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>

#include "apps/p2hp/commands/commands.hpp"
#include "apps/p2hp/node/enrolment.hpp"
#include "apps/p2hp/node/service_unit.hpp"
#include "apps/p2hp/node/settings.hpp"
#include "apps/p2hp/node/starting.hpp"
#include "datapool/client/joining.hpp"
#include "datapool/client/private_pool.hpp"
#include "fdtp/identity/sharing.hpp"
#include "fdtp/messages/known_sites.hpp"
#include "worker/os/linux/folder_removal.hpp"

namespace p2hp::cli {
namespace {

/// All that P2HP puts in a home, but for identities, settings and a server's store.
constexpr std::array working_parts = {"clusters",      "dispatcher", "worker",       "sessions",
                                      "p2hp.pid",      "p2hp.log",   "p2hp.1.log",   "prefs",
                                      "prefs.lock",    "paused",     "joining.lock", "renewal.lock",
                                      "restore.draft", "p2hp.lock"};

/// Follows no link.
void remove_tree(const fs::path& path) {
  if (fs::is_directory(fs::symlink_status(path))) {
    std::error_code removing_will_tell;
    fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, removing_will_tell);
    worker::empty_folder(open_file(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
  }
  fs::remove(path);
}

void remove_part(const Home& home, const std::string& name) {
  remove_tree(home / name);
  fs::remove(home / (name + ".new"));
}

void remove_if_empty(const fs::path& folder) {
  std::error_code is_not_empty;
  if (!fs::is_symlink(folder)) fs::remove(folder, is_not_empty);
}

bool is_on_network(const fs::path& path) {
  struct statfs found{};
  if (::statfs(path.c_str(), &found) != 0) return false;
  constexpr std::array<std::uint32_t, 6> kinds = {NFS_SUPER_MAGIC,  CIFS_SUPER_MAGIC,
                                                  SMB2_SUPER_MAGIC, AFS_FS_MAGIC,
                                                  CEPH_SUPER_MAGIC, FUSE_SUPER_MAGIC};
  return std::ranges::find(kinds, std::uint32_t(found.f_type)) != kinds.end();
}

/// The nodes of the other PCs that have this home.
std::vector<std::string> other_nodes(const Home& home) {
  std::vector<std::string> names;
  for (const Home& other : homes_of_pcs(home)) {
    if (other.folder() == home.folder()) continue;
    const std::string name = node_name(other.settings());
    if (!name.empty()) names.push_back(name);
  }
  return names;
}

void tell_pool(const Home& home, const wire::NodeSettings& settings, const wire::Member& member) {
  try {
    unwrap<wire::Done>(datapool::ask_as(home, settings, member.role(), wrap(wire::Leave())));
    fmt::print(stderr, "the {} {} has left the pool\n", role_name(member.role()), member.name());
  } catch (const Error& error) {
    fmt::print(stderr, "could not tell the pool that {} has left: {}\n", member.name(),
               error.what());
    if (error.code() == ErrorCode::denied) return;
    fmt::print(stderr, "it stays listed until the pool's owner runs `p2hp revoke {}`\n",
               member.name());
  }
}

void remove_service(const Home& home, bool others_stay) {
  const ServiceUnit service(home);
  if (!service.is_installed()) return;
  if (others_stay && is_on_network(service.file())) {
    fmt::print(stderr, "{} stays for the other PCs, and starts no node on this one\n",
               service.file().string());
    return;
  }
  service.remove();
  fmt::print(stderr, "removed {}\n", service.file().string());
}

void remove_identity(const Home& home, wire::Role role) {
  fs::remove(home / "identity" / (role_name(role) + ".pem"));
  remove_part(home, "joining-" + role_name(role) + ".key");
}

/// Settings without a node stay, so that this PC does not enrol again as a clone of another.
void leave_to_others(const Home& home, wire::NodeSettings settings) {
  remove_members(settings, [](wire::Role role) { return !is_personal(role); });
  mark_as_here(home, settings);
  home.save(settings);
  for (const wire::Role role : {wire::WORKER, wire::DISPATCHER, wire::MONITOR}) {
    remove_identity(home, role);
  }
}

void forget_pool(const Home& home) {
  if (fs::exists(home / "identity/authority.pem") || fs::exists(home / "node.json")) {
    remove_part(home, "node.json");
    remove_tree(home / "identity");
    remove_part(home, known_sites_name);
  }
  for (const wire::Role role : {wire::WORKER, wire::DISPATCHER, wire::MONITOR, wire::USER}) {
    remove_identity(home, role);
  }
}

void purge_files(const Home& home) {
  if (fs::exists(home.private_pool() / datapool::PrivatePool::users_lock)) {
    remove_tree(home.private_pool().folder());
  }
  for (const char* name : working_parts) remove_part(home, name);
}

void leave_pool(const Home& home, bool others_stay) {
  const wire::NodeSettings settings = home.settings();
  // A copy that never enrolled holds the certificates of another PC, which stays a member.
  const bool is_own = is_enrolled_here(home, settings);
  for (const wire::Member& member : settings.members()) {
    if (is_own && !(others_stay && is_personal(member.role()))) tell_pool(home, settings, member);
  }
  if (others_stay) return leave_to_others(home, settings);
  for (const Home& each : homes_of_pcs(home)) forget_pool(each);
}

void purge_home(const Home& home, bool others_stay) {
  if (others_stay) return purge_files(home);
  const Home shared = shared_home(home);
  remove_tree(shared / other_pcs_folder);
  forget_pool(shared);
  purge_files(shared);
  remove_if_empty(shared.folder());
}

bool was_ever_used(const Home& home) {
  return home.is_set_up() || fs::exists(home / "p2hp.lock") || fs::exists(home / "prefs.lock") ||
         fs::exists(home / "paused") || fs::exists(home / other_pcs_folder) ||
         fs::exists(home.private_pool() / datapool::PrivatePool::users_lock);
}

}  // namespace

int leave(bool purge) {
  const Home home = Home::from_environment();
  if (fs::exists(home / datapool_folder) && read_known_sites(home).sites_size() > 1) {
    throw Error(
        ErrorCode::invalid,
        fmt::format("this is a site of the Datapool; run `p2hp sites remove {}` if the pool still "
                    "lists it, then `p2hp down`, remove {}, and run `p2hp leave` again",
                    node_name(home.settings()), home.folder().string()));
  }
  if (fs::exists(home / datapool_folder)) {
    throw Error(ErrorCode::invalid,
                fmt::format("this is the pool's server, and leaving would destroy the pool with "
                            "all its jobs and data; if you mean that, run `p2hp down`, remove {}, "
                            "and run `p2hp leave` again",
                            home.folder().string()));
  }
  if (!home.is_set_up() && !(purge && was_ever_used(home))) {
    fmt::print(stderr, "{} belongs to no pool\n", home.folder().string());
    remove_service(home, false);
    return 0;
  }
  const std::vector<std::string> others = other_nodes(home);
  ServiceUnit(home).stop();
  stop_node(home);
  if (purge) stop_node(home.private_pool());
  Descriptor lock = home.lock();
  remove_service(home, !others.empty());
  if (home.is_set_up()) leave_pool(home, !others.empty());
  remove_tree(home / "worker/areas");
  lock.close();  // NFS keeps a file that is open
  if (purge) purge_home(home, !others.empty());
  if (!others.empty()) {
    fmt::print(
        stderr,
        "{} keeps what belongs to {}; if no other PC shares that folder, you may remove it\n",
        shared_home(home).folder().string(), fmt::join(others, ", "));
  } else if (!purge) {
    fmt::print(stderr, "`p2hp leave --purge` removes the cache, the log and the preferences too\n");
  }
  return 0;
}

}  // namespace p2hp::cli
