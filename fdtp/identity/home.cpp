#include "fdtp/identity/home.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <google/protobuf/util/json_util.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "fdtp/identity/machine.hpp"
#include "fdtp/identity/sharing.hpp"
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

fs::path configured_folder() {
  if (const auto home = path_in("P2HP_HOME")) return *home;
  if (const auto state = path_in("XDG_STATE_HOME")) return *state / "p2hp";
  if (const auto home = path_in("HOME")) return *home / ".local/state/p2hp";
  throw Error(ErrorCode::invalid, "HOME is not set; set P2HP_HOME to a folder for P2HP's state");
}

wire::NodeSettings read_settings(const fs::path& path) {
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  wire::NodeSettings settings;
  if (!google::protobuf::util::JsonStringToMessage(read_file(path), &settings, options).ok()) {
    throw Error(ErrorCode::corrupt,
                path.string() + " is damaged; restore it, or join again in a new home");
  }
  return settings;
}

/// Of the first PC's roles, a further one can take on only a worker's that joined.
wire::NodeSettings inherited(const wire::NodeSettings& first) {
  wire::NodeSettings settings;
  if (find_member(first, wire::DATAPOOL) == nullptr) settings = first;
  *settings.mutable_pool() = first.pool();
  remove_members(settings, [](wire::Role role) { return role != wire::WORKER; });
  settings.clear_listen();
  settings.clear_advertise();
  return settings;
}

}  // namespace

Home Home::from_environment() {
  return home_of_this_pc(Home(configured_folder()));
}

bool Home::is_set_up() const {
  std::error_code error;
  const bool found = fs::exists(shared_home(*this) / settings_name, error);
  if (!error) return found;
  throw Error(ErrorCode::invalid,
              fmt::format("cannot use {}: {}; set P2HP_HOME to a folder of your own",
                          folder_.string(), error.message()));
}

wire::NodeSettings Home::settings() const {
  const fs::path path = folder_ / settings_name;
  const Home shared = shared_home(*this);
  if (shared.folder_ == folder_) return read_settings(path);
  const wire::NodeSettings first = read_settings(shared / settings_name);
  wire::NodeSettings settings = fs::exists(path) ? read_settings(path) : inherited(first);
  remove_members(settings, is_personal);
  for (const wire::Member& member : first.members()) {
    if (is_personal(member.role())) *settings.add_members() = member;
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
  if (!fs::exists(path) || read_file(path) != json) write_file_durably(path, json);
}

Identity Home::identity(wire::Role role) const {
  return read_identity(role_name(role));
}

void Home::save(wire::Role role, const Identity& identity) const {
  (is_personal(role) ? shared_home(*this) : *this).write_identity(role_name(role), identity);
}

Identity Home::authority() const {
  return read_identity("authority");
}

void Home::save_authority(const Identity& authority) const {
  write_identity("authority", authority);
}

Identity Home::read_identity(const std::string& name) const {
  const fs::path file = fs::path("identity") / (name + ".pem");
  const std::string pem =
      read_file((fs::exists(folder_ / file) ? *this : shared_home(*this)) / file);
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
  if (::fcntl(file.get(), F_SETLK, &whole) == 0) {
    // For `home_of_this_pc`, which can do without it if the disk is full.
    const std::string mark = mark_of_running_system();
    [[maybe_unused]] const ssize_t written = ::write(file.get(), mark.data(), mark.size());
    return file;
  }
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
