#include "apps/p2hp/prefs/checks.hpp"

#include <fmt/chrono.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "apps/p2hp/node/service_unit.hpp"
#include "datapool/client/joining.hpp"
#include "fdtp/identity/validity.hpp"
#include "fdtp/values/quantities.hpp"
#include "worker/os/resources.hpp"
#include "worker/os/sandbox.hpp"
#include "worker/owner/decision.hpp"
#include "worker/owner/probes.hpp"

namespace p2hp::cli {
namespace {

using State = Finding::State;

constexpr std::uint64_t little_disk_bytes = 1024 * limits::mebibyte;

Date today() {
  return std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
}

class Examination {
 public:
  explicit Examination(const Home& home) : home_(home) {}

  std::vector<Finding> run() && {
    check("home", &Examination::check_home);
    if (only_submits(home_)) {
      check("pool", &Examination::check_pool_as_user);
      return std::move(findings_);
    }
    check("disk", &Examination::check_disk);
    check("sandbox", &Examination::check_sandbox);
    check("preferences", &Examination::check_preferences);
    check("activity", &Examination::check_use);
    check("pool", &Examination::check_pool);
    check("service", &Examination::check_service);
    return std::move(findings_);
  }

 private:
  void check(std::string topic, void (Examination::*part)()) {
    topic_ = std::move(topic);
    try {
      std::invoke(part, this);
    } catch (const std::exception& error) {
      std::istringstream lines(error.what());
      for (std::string line; std::getline(lines >> std::ws, line);) say(State::problem, line);
    }
  }

  void say(State state, std::string text) { findings_.push_back({topic_, state, std::move(text)}); }

  /// The home, or where it would be made.
  fs::path nearest_folder() const {
    fs::path folder = home_.folder();
    while (!fs::exists(folder)) folder = folder.parent_path();
    return folder;
  }

  void check_home() {
    const std::string folder = nearest_folder();
    struct stat status{};
    checked(::stat(folder.c_str(), &status), "cannot look at " + folder);
    if (!S_ISDIR(status.st_mode) || ::access(folder.c_str(), R_OK | W_OK | X_OK) != 0) {
      say(State::problem, folder + " is no folder that you can write in; set P2HP_HOME to one");
    } else if (folder != home_.folder()) {
      say(State::ok, home_.folder().native() + " will be made when it is needed");
    } else if (status.st_uid != ::geteuid()) {
      say(State::warning, folder + " is another user's; run p2hp as that user");
    } else if ((status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
      say(State::warning, fmt::format("{0} is open to other users; run `chmod 700 {0}`", folder));
    } else {
      say(State::ok, folder + " is closed to other users");
    }
  }

  void check_disk() {
    const std::uint64_t free = worker::probe_headroom(nearest_folder()).free_disk_bytes;
    if (free >= little_disk_bytes) return say(State::ok, size_text(free) + " free");
    say(free < limits::mebibyte ? State::problem : State::warning,
        fmt::format("only {} free; make room, or set P2HP_HOME to a larger disk", size_text(free)));
  }

  void check_sandbox() {
    const TemporaryFolder scratch(fs::exists(home_.folder()) ? home_.folder()
                                                             : fs::temp_directory_path());
    const worker::Isolation isolation = worker::probe_isolation(scratch / "probe");
    say(State::ok, isolation == worker::Isolation::namespaces
                       ? "namespaces and seccomp"
                       : "Landlock and seccomp, because this PC refuses user namespaces");
    for (const std::string& line : worker::shortcomings_of(isolation)) say(State::warning, line);
  }

  void check_preferences() {
    for (const std::string& problem : preferences_.problems) {
      const bool stops_work = problem == preferences_.doubt;
      say(stops_work ? State::problem : State::warning,
          stops_work ? problem : "ignoring " + problem);
    }
    if (preferences_.problems.empty()) say(State::ok, "all are understood");
    if (!preferences_.doubt.empty()) return;
    const worker::Verdict verdict = worker::decide(
        preferences_, {.week_time = week_time_of(today()), .pause = worker::read_pause(home_)});
    if (!verdict.why.empty()) say(State::warning, verdict.why);
  }

  void check_use() {
    worker::Probes probes;
    while (!probes.have_looked()) std::this_thread::sleep_for(20ms);
    const worker::Readings readings = probes.read();
    const bool is_heeded = !home_.is_set_up() || !is_dedicated(home_);
    const auto unknown = [&](bool is_needed, const std::string& text) {
      say(is_heeded && is_needed ? State::problem : State::warning, text);
    };
    if (!is_heeded) say(State::ok, "this PC computes whether or not it is in use");
    if (readings.desktops.value) say(State::ok, "logind: " + readings.desktops.value->logind);
    const std::vector<worker::Source> sources = readings.sources();
    if (sources.empty()) say(State::ok, "there is no terminal and no desktop, so the PC is idle");
    for (const worker::Source& source : sources) {
      if (source.quiet) {
        say(State::ok, fmt::format("{}: no input for {} ({})", source.name,
                                   duration_text(*source.quiet), source.remark));
      } else {
        unknown(true,
                fmt::format("cannot tell whether {} is in use: {}", source.name, source.remark));
        if (is_heeded)
          say(State::warning, "unknown is not idle; `p2hp up --always` computes regardless");
      }
    }
    topic_ = "battery";
    if (readings.power.value) say(State::ok, power_text(*readings.power.value));
    if (!readings.power.value) unknown(!preferences_.on_battery, readings.power.trouble);
    topic_ = "cpu";
    if (!readings.cpu.value) return unknown(preferences_.cpu_percent < 100, readings.cpu.trouble);
    say(State::ok,
        fmt::format("{:.0f}% in use, any tasks included", readings.cpu.value->back().percent));
  }

  static std::string power_text(worker::Power power) {
    if (power == worker::Power::no_battery) return "there is none";
    return power == worker::Power::mains ? "the PC is plugged in" : "the PC is on battery";
  }

  void check_pool() {
    if (!home_.is_set_up())
      return say(State::warning, "this PC is in no pool; `p2hp join TOKEN` enters one");
    const wire::NodeSettings settings = home_.settings();
    const wire::Member* const member = find_member(settings, wire::WORKER);
    if (member == nullptr || (settings.has_slots() && settings.slots() == 0)) {
      return say(
          State::problem,
          "this PC has no worker, or gives it no slot; join with a worker's token, or see --slots");
    }
    const Date expiry = issue_date(home_.identity(wire::WORKER).certificate) + certificate_lifetime;
    const std::string day =
        fmt::format("{:%Y-%m-%d}", fmt::gmtime(expiry.time_since_epoch().count()));
    // Only the pool's date counts, and the pool says below if it refuses the certificate.
    say(today() < expiry ? State::ok : State::warning,
        today() < expiry ? "the certificate lasts until " + day + ", and a running worker renews it"
                         : "the certificate ended on " + day +
                               " by this PC's date; if that is right, join again");
    const auto directory = unwrap<wire::Directory>(
        datapool::ask_as(home_, settings, wire::WORKER, wrap(wire::Locate())));
    if (std::ranges::count(directory.excluded(), member->name()) == 0) {
      return say(State::ok, "it answers, and knows this PC as " + member->name());
    }
    say(State::problem,
        "it has excluded this PC for wrong results; its owner can run `p2hp readmit " +
            member->name() + "`");
  }

  void check_pool_as_user() {
    const wire::NodeSettings settings = home_.settings();
    say(State::ok, "this home only submits jobs; to lend the PC, join with a worker's invitation");
    unwrap<wire::Directory>(datapool::ask_as(home_, settings, wire::USER, wrap(wire::Locate())));
    say(State::ok, "it answers, and knows you as " + settings.members(0).name());
  }

  void check_service() {
    if (!home_.is_set_up()) return;
    if (!home_.node_id()) say(State::warning, "the node is not running; `p2hp up` starts it");
    say(service_lasts(home_) ? State::ok : State::warning, describe_service(home_));
  }

  const Home& home_;
  worker::Preferences preferences_ = worker::read_preferences(home_);
  std::string topic_;
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> examine(const Home& home) {
  return Examination(home).run();
}

bool only_submits(const Home& home) {
  try {
    const wire::NodeSettings settings = home.is_set_up() ? home.settings() : wire::NodeSettings();
    return settings.members_size() == 1 && settings.members(0).role() == wire::USER;
  } catch (const std::exception&) {
    return false;  // the checks say what is wrong with the home
  }
}

bool is_dedicated(const Home& home) {
  if (!home.is_set_up()) return true;
  const wire::NodeSettings settings = home.settings();
  return settings.always() || find_member(settings, wire::DATAPOOL) != nullptr;
}

}  // namespace p2hp::cli
