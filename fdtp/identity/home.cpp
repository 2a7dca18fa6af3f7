#include "fdtp/identity/home.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <google/protobuf/util/json_util.h>

#include <algorithm>
#include <cstdlib>

#include "fdtp/schema/conversions.hpp"

namespace p2hp {
namespace {

constexpr const char* settings_name = "node.json";
constexpr const char* lock_name = "p2hp.lock";

std::optional<fs::path> path_in(const char* variable) {
  const char* value = std::getenv(variable);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace

Home Home::from_environment() {
  if (const auto home = path_in("P2HP_HOME")) return Home(*home);
  if (const auto state = path_in("XDG_STATE_HOME")) return Home(*state / "p2hp");
  if (const auto home = path_in("HOME")) return Home(*home / ".local/state/p2hp");
  throw Error(ErrorCode::invalid, "HOME is not set; set P2HP_HOME to a folder for P2HP's state");
}

bool Home::is_set_up() const {
  std::error_code error;
  const bool found = fs::exists(folder_ / settings_name, error);
  if (!error) return found;
  throw Error(ErrorCode::invalid,
              fmt::format("cannot use {}: {}; set P2HP_HOME to a folder of your own",
                          folder_.string(), error.message()));
}

wire::NodeSettings Home::settings() const {
  const fs::path path = folder_ / settings_name;
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  wire::NodeSettings settings;
  if (!google::protobuf::util::JsonStringToMessage(read_file(path), &settings, options).ok()) {
    throw Error(ErrorCode::corrupt, path.string() +
                                        " is damaged; restore it, or join again in a "
                                        "new home");
  }
  return settings;
}

void Home::save(const wire::NodeSettings& settings) const {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  std::string json;
  if (!google::protobuf::util::MessageToJsonString(settings, &json, options).ok()) {
    throw Error(ErrorCode::invalid, "the settings hold text that is not UTF-8");
  }
  const fs::path path = folder_ / settings_name;
  // Unchanged settings are not written, so that a node starts on a full disk.
  if (!is_set_up() || read_file(path) != json) write_file_durably(path, json);
}

Identity Home::identity(wire::Role role) const {
  return read_identity(role_name(role));
}

void Home::save(wire::Role role, const Identity& identity) const {
  write_identity(role_name(role), identity);
}

Identity Home::authority() const {
  return read_identity("authority");
}

void Home::save_authority(const Identity& authority) const {
  write_identity("authority", authority);
}

Identity Home::read_identity(const std::string& name) const {
  const std::string pem = read_file(folder_ / "identity" / (name + ".pem"));
  const std::size_t key = std::min(pem.find("-----BEGIN PRIVATE KEY"), pem.size());
  return {pem.substr(0, key), pem.substr(key)};
}

void Home::write_identity(const std::string& name, const Identity& identity) const {
  make_private_folder(folder_ / "identity");
  write_file_durably(folder_ / "identity" / (name + ".pem"), identity.certificate + identity.key);
}

Descriptor Home::lock() const {
  make_private_folder(folder_);
  Descriptor file = open_file(folder_ / lock_name, O_RDWR | O_CREAT);
  struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (::fcntl(file.get(), F_SETLK, &whole) == 0) return file;
  if (errno != EAGAIN && errno != EACCES) throw os_error("cannot lock " + folder_.string());
  throw Error(ErrorCode::failed,
              fmt::format("P2HP is already running in {} (process {}); stop it with `p2hp down`, "
                          "or set P2HP_HOME to another folder",
                          folder_.string(), node_id().value_or(0)));
}

std::optional<pid_t> Home::node_id() const {
  if (!fs::exists(folder_ / lock_name)) return std::nullopt;
  struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  checked(::fcntl(open_file(folder_ / lock_name, O_RDWR).get(), F_GETLK, &whole),
          "cannot test the lock of " + folder_.string());
  if (whole.l_type == F_UNLCK) return std::nullopt;
  return whole.l_pid;
}

const wire::Member* find_member(const wire::NodeSettings& settings, wire::Role role) {
  const auto& members = settings.members();
  const auto found = std::find_if(members.begin(), members.end(), [&](const wire::Member& member) {
    return member.role() == role;
  });
  return found == members.end() ? nullptr : &*found;
}

}  // namespace p2hp
