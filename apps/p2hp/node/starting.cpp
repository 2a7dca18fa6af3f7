#include "apps/p2hp/node/starting.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>

#include <csignal>
#include <thread>

#include "apps/p2hp/node/service_unit.hpp"
#include "apps/p2hp/node/settings.hpp"
#include "apps/p2hp/posix/other_programs.hpp"
#include "fdtp/identity/sharing.hpp"

namespace p2hp::cli {
namespace {

constexpr Duration longest_stop = 60s;
constexpr Duration longest_service_start = 30s;

/// Finds this PC's home. Of desktops that come at once to a shared home that is not set up, one
/// sets it up while the others wait here.
class Arrival {
 public:
  explicit Arrival(const NodeFlags& flags) : takes_over_(flags.move_here) {}

  Home find_home() {
    Home shared = shared_home(Home::from_environment());
    if (!shared.is_set_up()) {
      make_private_folder(shared.folder());
      turn_ = open_file(shared / "joining.lock", O_RDWR | O_CREAT);
      checked(TEMP_FAILURE_RETRY(::flock(turn_.get(), LOCK_EX)), "cannot lock the home");
    }
    return takes_over_ ? shared : home_of_this_pc(shared);
  }

  void let_others_in() { turn_.close(); }

 private:
  bool takes_over_;
  Descriptor turn_;
};

void await_node(const Home& home, const ServiceUnit& service) {
  const Instant deadline = Clock::now() + longest_service_start;
  while (!home.node_id() || !fs::exists(home / "p2hp.pid")) {
    if (Clock::now() > deadline) {
      throw Error(ErrorCode::failed,
                  "the service's node has not come up; see `" + service.command_for_log() + "`");
    }
    std::this_thread::sleep_for(10ms);
  }
}

/// All that the flags say goes into the home's settings, so the unit needs none of them.
int start_as_service(const Home& home, const NodeFlags& flags, const Planner& make_plan) {
  wire::NodeSettings settings;
  apply(flags, settings);  // a wrong flag must not cost a running node
  if (!flags.move_here) stop_node(home);
  {
    const Descriptor lock = home.lock();
    settings = make_plan(home).settings;
  }
  const ServiceUnit service(home);
  service.install(!settings.always() && !listens(settings));
  int status = 0;
  if (service.start()) {
    await_node(home, service);
    fmt::print(stderr, "{} is up; `{}` shows its log\n", node_name(settings),
               service.command_for_log());
  } else {
    status = run_program({fs::read_symlink("/proc/self/exe"), "up", "--existing", "--detach"});
  }
  fmt::print(stderr, "{}\n", describe_service(home));
  return status;
}

}  // namespace

int start_node(const NodeFlags& flags, const Planner& make_plan) {
  Arrival arrival(flags);
  const Planner plan_in_turn = [&](const Home& home) {
    NodePlan plan = make_plan(home);
    arrival.let_others_in();
    return plan;
  };
  if (flags.install_service) return start_as_service(arrival.find_home(), flags, plan_in_turn);
  return run_node([&] { return arrival.find_home(); }, flags.detach, plan_in_turn);
}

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

}  // namespace p2hp::cli
