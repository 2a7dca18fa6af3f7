#include "apps/p2hp/node/node.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <mutex>

#include "apps/p2hp/api/gateway.hpp"
#include "apps/p2hp/node/daemon.hpp"
#include "apps/p2hp/node/departure.hpp"
#include "apps/p2hp/node/enrolment.hpp"
#include "apps/p2hp/node/expiry.hpp"
#include "apps/p2hp/node/log.hpp"
#include "apps/p2hp/node/renewer.hpp"
#include "apps/p2hp/node/roles.hpp"
#include "apps/p2hp/node/settings.hpp"
#include "datapool/server/backup/restore.hpp"
#include "dispatcher/relay/relay.hpp"
#include "fdtp/identity/renewal.hpp"
#include "fdtp/messages/known_sites.hpp"
#include "fdtp/tls/sockets.hpp"

namespace p2hp::cli {
namespace {

/// A node that has not reached its pool by then is left to go on trying.
constexpr Duration longest_start = 10s;

constexpr Duration twin_interval = 1s;

class ProcessIdFile {
 public:
  explicit ProcessIdFile(fs::path path) : path_(std::move(path)) {
    write_all(open_file(path_, O_WRONLY | O_CREAT | O_TRUNC).get(),
              fmt::format("{}\n", ::getpid()));
  }
  ProcessIdFile(const ProcessIdFile&) = delete;
  ~ProcessIdFile() { ::unlink(path_.c_str()); }

 private:
  fs::path path_;
};

enum class Ending { stopped, duplicated };

/// `on_started` gets whether the roles are ready, and a line about the node.
Ending serve(const Home& home, NodePlan& plan, const Log& log,
             const std::function<void(bool, const std::string&)>& on_started) {
  TlsContext tls(home.authority().certificate);
  for (const wire::Member& member : plan.settings.members()) {
    tls.add_identity(member.role(), current_identity(home, member.role()));
  }
  EventLoop loop;
  Departure departure(loop);
  Network network(loop, tls, {plan.settings.pool().begin(), plan.settings.pool().end()}, log);
  KnownSites known_sites(home, network);
  Roles roles(network, home, plan);
  departure.wait_for(roles.worker(), roles.table());
  std::optional<relay::Relay> relay;
  if (runs(plan.settings, wire::DISPATCHER)) relay.emplace(network);
  std::optional<api::Gateway> gateway;
  if (roles.server() != nullptr) {
    Addresses names = public_addresses(plan.settings);
    std::ranges::copy(reachable_addresses(Address::parse(plan.settings.listen())),
                      std::back_inserter(names));
    gateway.emplace(network, tls, *roles.server(), home, names, log,
                    relay ? relay->handler() : nullptr);
  } else if (relay) {
    relay->serve_https(tls);
  }
  if (plan.listener) network.listen(std::move(plan.listener));
  const ProcessIdFile id_file(home / "p2hp.pid");

  const Instant deadline = Clock::now() + longest_start;
  EventLoop::Timer readiness(loop, [&] {
    if (network.refusal()) throw Error(*network.refusal());
    if (!roles.are_ready() && Clock::now() < deadline) return readiness.ring_by(Clock::now() + 1ms);
    on_started(roles.are_ready(), roles.describe());
  });
  readiness.ring_by(Clock::now());

  Ending ending = Ending::stopped;
  EventLoop::Timer look_for_twin(loop, [&] {
    if (departure.has_begun()) return;
    if (!roles.worker()->is_duplicated())
      return look_for_twin.ring_by(Clock::now() + twin_interval);
    ending = Ending::duplicated;
    loop.stop();
  });
  if (!listens(plan.settings)) look_for_twin.ring_by(Clock::now() + twin_interval);
  std::optional<Expiry> expiry;
  if (plan.settings.temporary()) {
    expiry.emplace(loop, plan, *roles.worker(), [&](const std::string& why) {
      log(why);
      if (!departure.has_begun()) departure.begin();
    });
  }
  const Renewer renewer(home, plan.settings, tls, log);
  loop.run();
  return ending;
}

/// For a twin that no mark of its PC has told from the original. If the pool refuses, the worker
/// goes on as it was, and comes here again when it next meets the other.
void part_from_twin(const Home& home, wire::NodeSettings& settings, const Log& log) {
  try {
    log(enrol_clone(home, node_name(settings), settings));
  } catch (const Error& error) {
    log({error.what(), LogLevel::warning});
  }
}

}  // namespace

int run_node(const std::function<Home()>& find_home, bool detach, const Planner& make_plan) {
  Daemon daemon;
  if (const std::optional<int> status = detach ? daemon.fork() : std::nullopt) return *status;
  std::signal(SIGPIPE, SIG_IGN);
  ::umask(022);  // the home keeps others out; tasks, as another user, must read the cache
  const Home home = find_home();
  const Descriptor lock = home.lock();
  datapool::finish_restore(home);
  NodePlan plan = make_plan(home);

  const fs::path log_file = home / "p2hp.log";
  NodeLog node_log(detach ? log_file : fs::path(), log_level_named(plan.settings.log_level()),
                   is_json_format(plan.settings.log_format()));
  std::mutex mutex;
  std::string last_line;
  const Log log = [&](const LogLine& line) {
    node_log.write(line);
    if (line.level == LogLevel::debug) return;
    const std::scoped_lock hold(mutex);
    last_line = line.text;
  };
  bool parent_waits = detach;
  const auto on_started = [&](bool ready, const std::string& description) {
    node_log.write(description);
    if (!std::exchange(parent_waits, false)) return;
    node_log.flush();
    if (!plan.is_private) fmt::print(stderr, "{}\n", description);
    if (const std::scoped_lock hold(mutex); !ready) {
      fmt::print(stderr, "it has no place in its pool yet, and goes on trying; see {}\n{}\n",
                 log_file.string(), last_line);
    }
    daemon.announce_ready(log_file);
  };
  while (serve(home, plan, log, on_started) == Ending::duplicated) {
    part_from_twin(home, plan.settings, log);
    if (has_port(plan.settings)) open_listener(plan, false);
  }
  node_log.write("stopped");
  return 0;
}

}  // namespace p2hp::cli
