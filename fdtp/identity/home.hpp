#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "fdtp/identity/certificates.hpp"
#include "fdtp/posix/files.hpp"
#include "fdtp/schema/node.pb.h"

namespace p2hp {

/// The folder that holds all state of one installation.
class Home {
 public:
  explicit Home(const fs::path& folder) : folder_(fs::absolute(folder)) {}

  /// `$P2HP_HOME`, or p2hp in the XDG state folder.
  static Home from_environment();

  const fs::path& folder() const { return folder_; }
  fs::path operator/(const fs::path& name) const { return folder_ / name; }

  /// The home of the pool that is started on demand while none is set up.
  Home private_pool() const { return Home(folder_ / "private"); }

  bool is_set_up() const;
  wire::NodeSettings settings() const;
  /// Makes the home set up, so it comes after the identities that the settings name.
  void save(const wire::NodeSettings& settings) const;

  Identity identity(wire::Role role) const;
  void save(wire::Role role, const Identity& identity) const;

  /// Its key is empty, except in the Datapool's home.
  Identity authority() const;
  void save_authority(const Identity& authority) const;

  /// Marks this process as the home's one node while the descriptor is open, and throws if another
  /// is. Closing any descriptor of the lock file drops the mark, so a node never calls `node_id`.
  Descriptor lock() const;

  /// The process that holds the lock.
  std::optional<pid_t> node_id() const;

 private:
  Identity read_identity(const std::string& name) const;
  void write_identity(const std::string& name, const Identity& identity) const;

  fs::path folder_;
};

/// The member that has the role, if one has.
const wire::Member* find_member(const wire::NodeSettings& settings, wire::Role role);

}  // namespace p2hp
