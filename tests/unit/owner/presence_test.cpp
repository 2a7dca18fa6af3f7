#include <catch2/catch.hpp>
#include <csignal>

#include "desk.hpp"
#include "stand_ins.hpp"
#include "tests/fixtures/pool.hpp"
#include "worker/owner/linux/cpu.hpp"
#include "worker/owner/pause.hpp"

namespace p2hp::test {
namespace {

using Catch::Contains;
using Rest = wire::WorkerHeartbeat;

constexpr const char* logind_service = "org.freedesktop.login1";
constexpr const char* gnome_service = "org.gnome.Mutter.IdleMonitor";

Finished doctor(const Desk& desk) {
  return Installation(desk.home().folder(), desk.root()).p2hp({"doctor"});
}

/// The mouse keeps moving, so that a slow test cannot miss the second in which that counts.
bool notices_mouse(const Desk& desk, XServer& server, const std::string& name) {
  return eventually([&] {
    server.move_mouse();
    const worker::Verdict verdict = desk.wishes().verdict;
    return verdict.rest == Rest::OWNER_ACTIVE && verdict.why.find(name) != std::string::npos;
  });
}

}  // namespace

TEST_CASE("a headless PC is idle, and a change of preferences or a pause is heeded") {
  Desk desk;
  desk.watch();
  REQUIRE(desk.await(Rest::NONE) == "");
  desk.prefer("cores", "3");
  CHECK(eventually([&] { return desk.wishes().preferences.cores == 3U; }));
  worker::start_pause(desk.home(), std::nullopt);
  CHECK(desk.await(Rest::PAUSED, "p2hp resume") == "");
  desk.watch(true);
  CHECK(desk.wishes().verdict.rest == Rest::PAUSED);
  CHECK(worker::end_pause(desk.home()));
  CHECK(desk.await(Rest::NONE) == "");
  worker::start_pause(desk.home(), 2s);
  CHECK(desk.await(Rest::PAUSED) == "");
  CHECK(desk.await(Rest::NONE) == "");
}

TEST_CASE("V6: typing on a terminal, as over SSH, is use, and output is not") {
  Desk desk;
  desk.prefer("idle", "10m");
  const PseudoTerminal terminal(desk);
  terminal.age();
  desk.watch();
  REQUIRE(desk.await(Rest::NONE) == "");
  const unsigned changes = desk.changes();
  terminal.print();
  CHECK_FALSE(eventually([&] { return desk.changes() != changes; }, 1s));

  const Instant typed = Clock::now();
  terminal.type();
  CHECK(desk.await(Rest::OWNER_ACTIVE, "terminal pts/") == "");
  CHECK((Clock::now() - typed) / 1ms < 1000);

  SECTION("a dedicated PC does not care") {
    desk.watch(true);
    CHECK(desk.wishes().verdict.rest == Rest::NONE);
  }
  SECTION("logging out does not make the PC idle at once") {
    fs::remove_all(desk.root() / "dev/pts");
    CHECK_FALSE(eventually([&] { return desk.wishes().verdict.rest == Rest::NONE; }, 1s));
    desk.prefer("idle", "1s");
    CHECK(desk.await(Rest::NONE) == "");
  }
}

TEST_CASE("V6: input on an X server counts, whether or not logind knows it") {
  Desk desk;
  XServer server(desk);
  server.start_session();
  StandInBus logind(desk.system_bus(), logind_service);
  desk.watch();
  CHECK(notices_mouse(desk, server, "display " + server.display()));
  CHECK(desk.await(Rest::NONE) == "");

  logind.set_logins({{.display = server.display(), .is_remote = true, .is_active = false}});
  CHECK(notices_mouse(desk, server, "'s remote desktop"));
  logind.set_logins({{.display = ""}});
  CHECK(notices_mouse(desk, server, "'s desktop"));
  CHECK(desk.await(Rest::NONE) == "");
}

TEST_CASE("a login screen is idle, and so is a session that has been switched away from") {
  Desk desk;
  const XServer server(desk);  // whose cookie the worker cannot find
  StandInBus logind(desk.root() / "elsewhere/bus", logind_service);
  ::setenv("DBUS_SYSTEM_BUS_ADDRESS",
           ("unix:path=" + desk.root().native() + "/elsewhere/bus").c_str(), 1);
  desk.watch();
  for (const Login& idle : {Login{.kind = "greeter", .display = server.display()},
                            Login{.display = server.display(), .is_active = false},
                            Login{.display = server.display(), .is_locked = true}}) {
    logind.set_logins({{.display = server.display()}});
    CHECK(desk.await(Rest::IDLENESS_UNKNOWN, "xhost +si:localuser:") == "");
    logind.set_logins({idle, {.type = "tty"}});
    CHECK(desk.await(Rest::NONE) == "");
  }
}

TEST_CASE("a Wayland desktop is asked through its session's bus") {
  Desk desk;
  desk.prefer("idle", "1h");
  const uid_t user = ::geteuid() == 0 ? 65534 : ::geteuid();  // root must act as the user
  StandInBus session(desk.runtime_folder(user) / "bus",
                     GENERATE(as<std::string>(), gnome_service, "org.freedesktop.ScreenSaver"),
                     user);
  StandInBus logind(desk.system_bus(), logind_service);
  logind.set_logins({{.type = "wayland", .user = user}});
  session.set_quiet(61min);
  desk.watch();
  CHECK(desk.await(Rest::NONE) == "");
  session.set_quiet(59min);
  CHECK(desk.await(Rest::OWNER_ACTIVE, "'s desktop") == "");
}

TEST_CASE("a Wayland compositor is asked through ext-idle-notify, and may go away") {
  Desk desk;
  std::optional<StandInCompositor> compositor(desk.runtime_folder(::geteuid()) / "wayland-1");
  desk.watch();
  CHECK(desk.await(Rest::OWNER_ACTIVE, "wayland-1") == "");
  compositor->set_idle(true);
  CHECK(desk.await(Rest::NONE) == "");
  compositor->set_idle(false);
  CHECK(desk.await(Rest::OWNER_ACTIVE) == "");
  compositor.reset();
  CHECK(desk.await(Rest::NONE) == "");
}

TEST_CASE("V5: a desktop that tells nothing is not idle, unless it gives logind hints") {
  Desk desk;
  StandInBus logind(desk.system_bus(), logind_service);
  logind.set_logins({{.type = "wayland"}});
  desk.watch();
  CHECK(desk.await(Rest::IDLENESS_UNKNOWN, "'s desktop") == "");
  const Finished report = doctor(desk);
  CHECK(report.status == 1);
  CHECK_THAT(report.out, Contains("'s desktop is in use: the session bus is not there"));

  logind.set_logins({{.type = "wayland", .hint_changed = Clock::now() - 5s}});
  CHECK(desk.await(Rest::OWNER_ACTIVE) == "");
  logind.set_logins({{.type = "wayland", .is_idle = true, .hint_changed = Clock::now()}});
  CHECK(desk.await(Rest::NONE) == "");
}

TEST_CASE("V5: a PC that should have logind is not idle without it") {
  Desk desk;
  const StandInBus bus(desk.system_bus(), "org.example.Other");
  desk.watch();
  CHECK(desk.await(Rest::NONE) == "");
  fs::create_directories(desk.root() / "run/systemd/seats");
  desk.watch();
  CHECK(desk.await(Rest::IDLENESS_UNKNOWN, "login1 on the system bus is not there") == "");
}

TEST_CASE("V5: a frozen X server makes idleness unknown, and holds up nothing else") {
  Desk desk;
  std::optional<XServer> server(desk);
  server->start_session();
  desk.watch();
  REQUIRE(desk.await(Rest::NONE) == "");
  server->process().signal(SIGSTOP);
  const std::string silence = "the X server of display " + server->display() + " does not answer";
  CHECK(desk.await(Rest::IDLENESS_UNKNOWN, silence) == "");
  const Finished report = doctor(desk);
  CHECK(report.status == 1);
  CHECK_THAT(report.out, Contains(silence));
  worker::start_pause(desk.home(), std::nullopt);
  CHECK(desk.await(Rest::PAUSED) == "");
  worker::end_pause(desk.home());

  desk.watch();  // which ends the old watcher, whose probe hangs
  CHECK(desk.await(Rest::IDLENESS_UNKNOWN, silence) == "");
  server->process().signal(SIGCONT);
  CHECK(desk.await(Rest::NONE) == "");
  const unsigned changes = desk.changes();
  server.reset();
  CHECK(eventually([&] { return desk.changes() > changes; }));
  CHECK(desk.await(Rest::NONE) == "");
}

TEST_CASE("V5: a frozen D-Bus makes idleness unknown until it answers again") {
  Desk desk;
  StandInBus session(desk.runtime_folder(::geteuid()) / "bus", gnome_service);
  StandInBus logind(desk.system_bus(), logind_service);
  logind.set_logins({{.type = "wayland", .is_idle = true, .hint_changed = Clock::now() - 5s}});
  session.set_quiet(1h);
  desk.watch();
  REQUIRE(desk.await(Rest::NONE) == "");
  for (const auto& [bus, name] : {std::pair(&session, "session"), std::pair(&logind, "system")}) {
    bus->daemon().signal(SIGSTOP);
    CHECK(desk.await(Rest::IDLENESS_UNKNOWN, name + std::string(" bus does not answer")) == "");
    bus->daemon().signal(SIGCONT);
    CHECK(desk.await(Rest::NONE) == "");
  }
}

TEST_CASE("a laptop rests on battery, unless its owner says otherwise") {
  Desk desk;
  const auto put = [&](const char* file, const char* text) {
    fs::create_directories((desk.root() / "sys/class/power_supply" / file).parent_path());
    write_file_durably(desk.root() / "sys/class/power_supply" / file, text);
  };
  put("mouse/type", "Battery\n");
  put("mouse/scope", "Device\n");
  put("mouse/status", "Discharging\n");
  desk.watch();
  CHECK(desk.await(Rest::NONE) == "");
  put("BAT0/type", "Battery\n");
  CHECK(desk.await(Rest::IDLENESS_UNKNOWN, "BAT0 does not tell") == "");
  put("BAT0/status", "Discharging\n");
  CHECK(desk.await(Rest::ON_BATTERY) == "");
  put("AC/type", "Mains\n");
  put("AC/online", "1\n");
  CHECK(desk.await(Rest::NONE) == "");
  put("AC/online", "0\n");
  CHECK(desk.await(Rest::ON_BATTERY) == "");
  desk.prefer("battery", "yes");
  CHECK(desk.await(Rest::NONE) == "");
}

TEST_CASE("V6: a long build is use, and the worker's own children are not") {
  Desk desk;
  desk.prefer("cpu", "default");
  // A busy child reports a PC that has been busy for exactly as long as that child, or twice that.
  const std::string script = R"(
import os, sys, time
while True:
    busy = int(time.process_time() * 100) * int(sys.argv[1])
    with open("new", "w") as table: table.write(f"cpu {busy} 0 0 0 0 0 0 0 0 0\n")
    os.replace("new", "stat")
    sum(range(100000)))";
  fs::create_directories(desk.root() / "proc");
  for (const auto& [factor, rest] : {std::pair("1", Rest::NONE), std::pair("2", Rest::CPU_BUSY)}) {
    const Process load({.argv = {"python3", "-c", script, factor}, .folder = desk.root() / "proc"});
    desk.watch();
    CHECK(desk.await(rest) == "");
  }
}

TEST_CASE("the CPU probe reads this PC's own counters") {
  const std::vector<worker::CpuUse> uses = worker::CpuProbe("/").look();
  CHECK(uses.size() == 1);
}

TEST_CASE("doctor passes a sound worker, and names what keeps one from working") {
  const Desk desk;
  Pool pool;
  Installation& pc = pool.join("worker", "pc1");
  const Finished sound = pc.p2hp({"doctor", "--json"});
  CHECK(sound.status == 0);
  CHECK_THAT(sound.out, Contains("\"can_work\": true") && Contains("knows this PC as pc1") &&
                            Contains("and seccomp") && Contains("the certificate lasts until"));
  fs::permissions(pc.home(), fs::perms::others_read, fs::perm_options::add);
  write_file(pc.home() / "prefs", "cores many\n");
  pool.server().kill_node();
  const Finished broken = pc.p2hp({"doctor"});
  CHECK(broken.status == 1);
  CHECK_THAT(broken.out, Contains("chmod 700") && Contains("prefs:1: cores: \"many\"") &&
                             Contains("problem  pool"));
}

TEST_CASE("prefs shows values beside their defaults") {
  const Desk desk;
  const Installation pc(desk.home().folder(), desk.root());
  pc.output_of({"prefs", "idle", "90s"});
  CHECK_THAT(pc.output_of({"prefs"}), Catch::Matches("[^]*\nidle +1 min 30 s +3 min [^]*"));
  CHECK_THAT(pc.output_of({"prefs", "--json"}),
             Contains("\"idle_seconds\": 90") && Contains("\"idle_seconds\": 180"));
}

}  // namespace p2hp::test
