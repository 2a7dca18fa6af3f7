#include "apps/p2hp/node/service_unit.hpp"

#include <fmt/format.h>
#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

#include "apps/p2hp/posix/other_programs.hpp"
#include "fdtp/identity/sharing.hpp"
#include "fdtp/values/digest.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

constexpr std::string_view unit_pattern = R"(# Written by p2hp for --install-service.
[Unit]
Description=P2HP node
{order}StartLimitIntervalSec=0

[Service]
{user}Environment={home}
ExecStart={command}
{policy}
{weights}
[Install]
WantedBy={target}
)";

bool systemd_runs() {
  return ::access("/run/systemd/system", F_OK) == 0;
}

std::string account() {
  const passwd* const user = ::getpwuid(::geteuid());
  return user != nullptr ? user->pw_name : std::to_string(::geteuid());
}

bool lingers() {
  return ::access(("/var/lib/systemd/linger/" + account()).c_str(), F_OK) == 0;
}

std::string linger_command() {
  return "`sudo loginctl enable-linger " + account() + "`";
}

std::string step_to_linger() {
  return "for it to survive logout and reboot, run " + linger_command();
}

fs::path folder_of_user_units() {
  const char* const config = std::getenv("XDG_CONFIG_HOME");
  if (config != nullptr && *config == '/') return fs::path(config) / "systemd/user";
  const char* home = std::getenv("HOME");
  if (const passwd* user = ::getpwuid(::geteuid()); home == nullptr && user != nullptr) {
    home = user->pw_dir;
  }
  return fs::path(home != nullptr ? home : "/") / ".config/systemd/user";
}

/// One word of a unit. Only a command's arguments have variables, and so need `dollars` doubled.
std::string unit_word(const std::string& text, bool dollars = false) {
  if (printable(text) != text) {
    throw Error(ErrorCode::invalid, "systemd takes no control characters or broken UTF-8, as in " +
                                        in_quotes(text) + "; use a folder with a plainer name");
  }
  std::string word;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') word += '\\';
    if (letter == '%' || (dollars && letter == '$')) word += letter;
    word += letter;
  }
  return '"' + word + '"';
}

std::string start_command() {
  const std::string program = fs::read_symlink("/proc/self/exe");
  if (program.find_first_of("\"'\\$") == std::string::npos) {
    const bool is_plain = program.find_first_of(" %") == std::string::npos;
    const std::string word = unit_word(program);
    return (is_plain ? program : word) + " up --existing";
  }
  // systemd refuses such letters in a program's path.
  return R"(/bin/sh -c 'exec "$$0" up --existing' )" + unit_word(program, true);
}

fs::path plain_path(const fs::path& folder) {
  const fs::path path = fs::weakly_canonical(folder);
  return path.has_filename() ? path : path.parent_path();
}

const char* target_for(bool is_system) {
  return is_system ? "multi-user.target" : "default.target";
}

bool is_system_user() {
  return account() == "p2hp";
}

/// Whether the .deb's p2hp.service, of the system or of this user, is enabled and runs this home.
bool has_packaged_service(const Home& home) {
  const passwd* const user = ::getpwuid(::geteuid());
  std::error_code missing;
  if (user == nullptr || !fs::equivalent(fs::path(user->pw_dir) / ".local/state/p2hp",
                                         shared_home(home).folder(), missing)) {
    return false;
  }
  const auto is_enabled_in = [&](const fs::path& units) {
    const std::string wants = std::string(target_for(is_system_user())) + ".wants";
    return fs::exists(units / wants / "p2hp.service", missing);
  };
  if (is_system_user()) return is_enabled_in("/etc/systemd/system");
  return is_enabled_in(folder_of_user_units()) || is_enabled_in("/etc/systemd/user");
}

}  // namespace

ServiceUnit::ServiceUnit(const Home& home)
    : is_system_(::geteuid() == 0),
      home_(plain_path(shared_home(home).folder())),
      name_("p2hp-" + Digest::of(home_.native()).hex().substr(0, 8) + ".service"),
      file_((is_system_ ? "/etc/systemd/system" : folder_of_user_units()) / name_) {}

bool ServiceUnit::is_installed() const {
  return ::access(file_.c_str(), F_OK) == 0;
}

std::string ServiceUnit::text(bool yields) const {
  const char* const order =
      "Wants=network-online.target\nAfter=network-online.target remote-fs.target\n";
  return fmt::format(unit_pattern, fmt::arg("order", is_system_ ? order : ""),
                     fmt::arg("user", is_system_ ? "User=root\n" : ""),
                     fmt::arg("home", unit_word("P2HP_HOME=" + home_.native())),
                     fmt::arg("command", start_command()), fmt::arg("policy", P2HP_SERVICE_POLICY),
                     fmt::arg("weights", yields ? "CPUWeight=1\nIOWeight=1\n" : ""),
                     fmt::arg("target", target_for(is_system_)));
}

fs::path ServiceUnit::link() const {
  return file_.parent_path() / (std::string(target_for(is_system_)) + ".wants") / name_;
}

void ServiceUnit::install(bool yields) const {
  const std::string unit = text(yields);
  std::error_code error;
  fs::create_directories(link().parent_path(), error);
  if (!error) write_file_durably(file_, unit, 0644);
  // This link is all that `systemctl enable` makes, and it needs no systemd that runs.
  if (!error) fs::remove(link(), error);
  if (!error) fs::create_symlink(file_, link(), error);
  if (!error) return;
  throw Error(ErrorCode::failed,
              fmt::format("cannot install {}: {}; `p2hp up --detach` runs the node without it",
                          file_.string(), error.message()));
}

bool ServiceUnit::systemctl(const std::string& verb, const std::string& unit) const {
  std::vector<std::string> words = {"systemctl", is_system_ ? "--system" : "--user", verb};
  if (!unit.empty()) words.push_back(unit);
  return systemd_runs() && run_program(words, true) == 0;
}

bool ServiceUnit::start() const {
  const bool reloaded = systemctl("daemon-reload");
  if (systemd_runs() && !is_system_ && !lingers()) {
    run_program({"loginctl", "--no-ask-password", "enable-linger", account()}, true);
  }
  if (!reloaded) return false;
  // By its path, for a systemd that has another XDG_CONFIG_HOME than this command.
  if (systemctl("enable", file_) && systemctl("restart", name_)) return true;
  throw Error(ErrorCode::failed,
              fmt::format("systemd did not start {}; see `{}`", name_, command_for_log()));
}

void ServiceUnit::stop() const {
  if (is_installed()) systemctl("stop", name_);
}

void ServiceUnit::remove() const {
  systemctl("disable", name_);
  fs::remove(link());
  fs::remove(file_);
  systemctl("daemon-reload");
}

std::string ServiceUnit::remaining_step() const {
  const bool ends_at_logout = !is_system_ && !lingers();
  if (!systemd_runs()) {
    return fmt::format(
        "systemd does not run here; where it does, run `systemctl{} enable --now {}`{}; without "
        "it, have `p2hp up --detach` run at every boot",
        is_system_ ? "" : " --user", name_, ends_at_logout ? " and " + linger_command() : "");
  }
  return ends_at_logout ? step_to_linger() : "";
}

std::string ServiceUnit::command_for_log() const {
  return fmt::format("journalctl{} -u {}", is_system_ ? "" : " --user", name_);
}

std::string way_to_start(const Home& home) {
  if (has_packaged_service(home)) {
    return is_system_user() ? "start it with `sudo p2hp-system up`"
                            : "start it with `systemctl --user start p2hp`";
  }
  const ServiceUnit unit(home);
  if (!unit.is_installed() || !systemd_runs()) return "start it with `p2hp up --detach`";
  return fmt::format(
      "`p2hp up --install-service` starts its service now, and `{}` says why it ended",
      unit.command_for_log());
}

bool service_lasts(const Home& home) {
  if (has_packaged_service(home)) return systemd_runs() && (is_system_user() || lingers());
  const ServiceUnit unit(home);
  return unit.is_installed() && unit.remaining_step().empty();
}

std::string describe_service(const Home& home) {
  if (has_packaged_service(home)) {
    const std::string enabled = "the package's p2hp.service is enabled";
    if (service_lasts(home)) return enabled + "; it survives logout and reboot";
    return systemd_runs() ? enabled + "; " + step_to_linger() : enabled + ", but no systemd runs";
  }
  const ServiceUnit unit(home);
  if (!unit.is_installed()) {
    return "no service is installed, so the node does not come back after a reboot; `p2hp up "
           "--install-service` installs one";
  }
  const std::string step = unit.remaining_step();
  return fmt::format("the service is installed as {}; {}", printable(unit.file().native()),
                     step.empty() ? "it survives logout and reboot" : step);
}

}  // namespace p2hp::cli
