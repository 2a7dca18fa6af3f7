#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

/// The commands for a pool's nodes, members and data. Each returns the exit status, or throws
/// `Error`.
namespace p2hp::cli {

/// What `up` and `join` share. What is not given stays as the home remembers it.
struct NodeFlags {
  std::optional<std::string> listen;
  std::optional<std::string> advertise;
  std::optional<unsigned> slots;
  std::optional<std::string> name;
  std::optional<std::string> without;
  std::optional<std::string> volunteer;
  std::optional<std::string> log_level;
  std::optional<std::string> log_format;
  std::optional<std::string> relay_proxy;
  std::optional<bool> always;
  bool detach = false;
  bool install_service = false;
  bool existing = false;
  bool move_here = false;
  bool temporary = false;
  std::optional<std::string> lifetime;
  std::optional<std::string> idle;
  std::vector<std::string> preferences;  ///< KEY=VALUE
};

int up(const NodeFlags& flags);
int join(const std::string& token, const NodeFlags& flags);
int down();
int leave(bool purge);
int private_pool(const std::string& home);

struct InviteFlags {
  std::string role = "worker";
  std::optional<unsigned> uses;
  std::string expires = "24h";
  std::string domain;
  std::optional<std::string> volunteer;
  bool trusted = false;
};

struct RevokeFlags {
  std::optional<std::string> name;
  std::optional<std::string> invitation;
  bool with_members = false;
};

int invite(const InviteFlags& flags);
int revoke(const RevokeFlags& flags);

int workers(bool json);
int invitations(bool json);
int credit(bool json);

int data_put(const std::string& path, const std::string& name);
int data_get(const std::string& name, const std::string& path, bool force);
int data_list(bool json);
int data_remove(const std::string& name);

}  // namespace p2hp::cli
