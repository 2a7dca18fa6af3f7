#include "desk.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <csignal>
#include <cstdlib>

namespace p2hp::test {

Desk::Desk() {
  ::setenv("P2HP_PROBE_ROOT", root().c_str(), 1);
  ::unsetenv("DBUS_SYSTEM_BUS_ADDRESS");
  ::unsetenv("XAUTHORITY");
  fs::permissions(root(), fs::perms::others_exec | fs::perms::group_exec, fs::perm_options::add);
  prefer("idle", "1s");
  prefer("cpu", "100");
}

Desk::~Desk() {
  watcher_.reset();
}

void Desk::show(const fs::path& file) const {
  const fs::path link = root_ / file.relative_path();
  fs::create_directories(link.parent_path());
  fs::create_symlink(file, link);
}

void Desk::prefer(std::string_view key, const std::string& value) const {
  worker::change_preference(home_, key, value);
}

void Desk::watch(bool always) {
  watcher_.reset();
  const std::scoped_lock starting(mutex_);
  watcher_.emplace(home_, always, [this](const worker::Wishes& wishes) {
    const std::scoped_lock lock(mutex_);
    wishes_ = wishes;
    ++changes_;
  });
  wishes_ = watcher_->first();
  watcher_->set_tasks_running(true);
}

worker::Wishes Desk::wishes() const {
  const std::scoped_lock lock(mutex_);
  return wishes_;
}

unsigned Desk::changes() const {
  const std::scoped_lock lock(mutex_);
  return changes_;
}

std::string Desk::await(worker::Rest rest, std::string_view part_of_why) const {
  worker::Verdict verdict;
  const bool has_come = eventually([&] {
    verdict = wishes().verdict;
    return verdict.rest == rest && verdict.why.find(part_of_why) != std::string::npos;
  });
  return has_come ? "" : wire::WorkerHeartbeat::Rest_Name(verdict.rest) + ": " + verdict.why;
}

PseudoTerminal::PseudoTerminal(const Desk& desk)
    : keyboard_(open_file("/dev/ptmx", O_RDWR | O_NOCTTY)) {
  std::array<char, 64> name{};
  checked(::unlockpt(keyboard_.get()), "cannot unlock a terminal");
  ::ptsname_r(keyboard_.get(), name.data(), name.size());
  program_ = open_file(name.data(), O_RDWR | O_NOCTTY);
  desk.show(name.data());
}

void PseudoTerminal::age() const {
  const timespec then{.tv_sec = std::time(nullptr) - 3600};
  const std::array times = {then, then};
  checked(::futimens(program_.get(), times.data()), "cannot age a terminal");
}

void PseudoTerminal::type() const {
  std::array<char, 64> line;
  write_all(keyboard_.get(), "ls\n");
  read_some(program_.get(), line);
}

void PseudoTerminal::print() const {
  std::array<char, 64> line;
  write_all(program_.get(), "log\n");
  read_some(keyboard_.get(), line);
}

XServer::XServer(const Desk& desk) : desk_(desk) {
  const auto add_cookie = [&](const std::string& display) {
    run(client({"xauth", "add", display, ".", "00112233445566778899aabbccddeeff"}));
  };
  add_cookie(":0");  // the server takes every cookie in the file, whatever display it names
  process_.emplace(Command{{"Xvfb", "-displayfd", "1", "-auth", folder_ / "cookie", "-noreset",
                            "-nolisten", "tcp", "-extension", "GLX", "-screen", "0", "64x64x8"}});
  if (!eventually([&] { return process_->out().ends_with('\n'); }, 120s)) {
    throw Error(ErrorCode::failed, "no Xvfb: " + process_->err());
  }
  const std::string number = std::to_string(std::stoi(process_->out()));
  display_ = ":" + number;
  add_cookie(display_);
  desk.show("/tmp/.X11-unix/X" + number);
}

XServer::~XServer() {
  process_->signal(SIGCONT);
  process_->signal(SIGTERM);  // so that it removes its socket
  process_->wait();
}

Command XServer::client(std::vector<std::string> argv) const {
  return {std::move(argv), {{"DISPLAY", display_}, {"XAUTHORITY", folder_ / "cookie"}}};
}

void XServer::start_session() {
  session_.emplace(client({"sh", "-c", "echo started; exec sleep 1000"}));
  eventually([&] { return !session_->out().empty(); });
  desk_.show("/proc/" + std::to_string(session_->id()));
}

void XServer::move_mouse() {
  const Finished finished = run(client({"xdotool", "mousemove_relative", "1", "1"}));
  if (finished.status != 0) throw Error(ErrorCode::failed, "xdotool: " + finished.err);
}

}  // namespace p2hp::test
