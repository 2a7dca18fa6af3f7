#include "tests/end_to_end/faults/lan.hpp"

#include <sys/mount.h>
#include <nlohmann/json.hpp>

#include <csignal>
#include <iostream>

#include "tests/end_to_end/faults/process_table.hpp"
#include "tests/fixtures/shell.hpp"
#include "tests/fixtures/text.hpp"

namespace p2hp::test {
namespace {

void administer(const Words& command) {
  output_of_success(run({command}));
}

/// The kernel removes a namespace's devices at its leisure, so no name is used twice.
std::string new_device_name() {
  static int count = 0;
  return "device" + std::to_string(++count);
}

}  // namespace

Host::Host(std::string name, std::string role, int number, const fs::path& folder, Words wrapper)
    : name_(std::move(name)),
      role_(std::move(role)),
      namespace_holder_({{"unshare", "--net", "sleep", "infinity"}}),
      cable_(new_device_name()),
      installation_(folder / "homes" / name_, folder,
                    enter_namespace() + Words{"setpriv", "--inh-caps=-all"} + wrapper) {
  const pid_t holder = namespace_holder_.id();
  if (!eventually([&] { return command_line_of(holder) == Words{"sleep", "infinity"}; })) {
    throw Error(ErrorCode::failed, "cannot make a namespace: " + namespace_holder_.err());
  }
  administer({"ip", "link", "add", cable_, "type", "veth", "peer", "name", "eth0", "netns",
              std::to_string(holder)});
  set_address("10.77.0." + std::to_string(number));
}

Words Host::enter_namespace() const {
  return {"nsenter", "--net=/proc/" + std::to_string(namespace_holder_.id()) + "/ns/net"};
}

void Host::set_address(const std::string& address) const {
  const std::string script =
      "ip address flush eth0; ip address add $0/24 dev eth0; ip link set eth0 up; ip link set lo "
      "up";
  administer(enter_namespace() + Words{"sh", "-ec", script, address});
}

void Host::plug_into(const std::string& bridge) const {
  administer({"ip", "link", "set", cable_, "master", bridge, "up"});
}

void Host::refuse_inbound_connections() const {
  administer(enter_namespace() +
             Words{"nft",
                   "add table inet firewall; "
                   "add chain inet firewall inbound { type filter hook input priority 0; }; "
                   "add rule inet firewall inbound tcp flags & (syn | ack) == syn drop"});
}

void Host::limit_line(const std::string& rate) const {
  administer(enter_namespace() + Words{"tc", "qdisc", "replace", "dev", "eth0", "root", "tbf",
                                       "rate", rate, "burst", "64kb", "latency", "50ms"});
}

void Host::launch(const Words& arguments) {
  kill();
  node_ = installation_.start_p2hp(arguments);
}

void Host::start(const Words& arguments) {
  launch(arguments);
  const auto is_up = [this] { return node_->err().find(" is up: ") != std::string::npos; };
  eventually([&] { return is_up() || !runs_node(); });
  if (!is_up()) throw Error(ErrorCode::failed, name_ + " did not start: " + node_->err());
}

void Host::kill() {
  if (!node_) return;
  node_->signal(SIGKILL);
  earlier_logs_ += node_->wait().err + "(killed)\n";
  node_.reset();
}

void Host::stop() {
  installation_.output_of({"down"});
  earlier_logs_ += node_->wait().err;
  node_.reset();
}

void Host::freeze() const {
  if (node_) node_->signal(SIGSTOP);  // first, so that it starts nothing more
  for (const pid_t process : processes()) ::kill(process, SIGSTOP);
}

void Host::thaw() const {
  for (const pid_t process : processes()) ::kill(process, SIGCONT);
}

bool Host::runs_node() const {
  return node_ && is_alive(node_->id());
}

std::vector<pid_t> Host::processes() const {
  if (!node_) return {};
  std::vector<pid_t> all = descendants_of(node_->id());
  all.insert(all.begin(), node_->id());
  return all;
}

std::string Host::log() const {
  return earlier_logs_ + (node_ ? node_->err() : "");
}

int Host::count_in_log(const std::string& text) const {
  return static_cast<int>(count_of(log(), text));
}

Lan::Lan(const Words& server_flags, Words wrapper) : wrapper_(std::move(wrapper)) {
  publish_server_address(server_address);
  checked(::mount((folder_ / "hosts").c_str(), "/etc/hosts", nullptr, MS_BIND, nullptr),
          "cannot mount the test's /etc/hosts");
  administer({"ip", "address", "add", std::string(test_address) + "/24", "dev", add_bridge()});
  add_host("server", "server")
      .start(Words{"up", "--name", "server", "--slots", "0"} + server_flags);
  const std::string token = server().installation().output_of({"invite", "--role", "user"});
  add_host("user", "user").installation().output_of({"join", token, "--name", "user"});
}

Lan::~Lan() {
  for (Host& host : hosts_) {
    if (std::uncaught_exceptions() > 0) std::cout << "--- " << host.name() << '\n' << host.log();
    for (const pid_t process : host.processes()) ::kill(process, SIGKILL);
  }
  hosts_.clear();
  for (const std::string& bridge : bridges_) run({{"ip", "link", "delete", bridge}});
  ::umount2("/etc/hosts", MNT_DETACH);
}

std::string Lan::add_bridge() {
  bridges_.push_back(new_device_name());
  // Left to itself a bridge changes its address as hosts come and go.
  administer({"ip", "link", "add", bridges_.back(), "address", "02:00:00:00:00:01", "up", "type",
              "bridge"});
  return bridges_.back();
}

Host& Lan::add_host(const std::string& name, const std::string& role) {
  Host& host = hosts_.emplace_back(name, role, int(hosts_.size()) + 1, folder(), wrapper_);
  reconnect(host);
  return host;
}

Host& Lan::add(const std::string& role, const std::string& name) {
  const std::string token = server().installation().output_of({"invite", "--role", role});
  Host& host = add_host(name, role);
  host.start({"join", token, "--name", name});
  return host;
}

std::string Lan::invite_worker(const std::string& domain) {
  return server().installation().output_of(domain.empty() ? Words{"invite"}
                                                          : Words{"invite", "--domain", domain});
}

Host& Lan::add_listening_worker(const std::string& name, const std::string& domain) {
  const std::string token = invite_worker(domain);
  Host& host = add_host(name, "worker");
  host.start({"join", token, "--name", name, "--always", "--slots", "1", "--listen",
              "0.0.0.0:" + std::to_string(port)});
  return host;
}

Host& Lan::add_worker(const std::string& name, int slots, const std::string& domain) {
  const std::string token = invite_worker(domain);
  Host& host = add_host(name, "worker");
  host.refuse_inbound_connections();
  host.start({"join", token, "--name", name, "--always", "--slots", std::to_string(slots)});
  return host;
}

void Lan::cut_off(const std::vector<const Host*>& island) {
  const std::string bridge = add_bridge();
  for (const Host* host : island) host->plug_into(bridge);
}

void Lan::reconnect(const Host& host) {
  host.plug_into(bridges_.front());
}

void Lan::publish_server_address(const std::string& address) {
  write_file(folder_ / "hosts", "127.0.0.1 localhost\n" + address + " " + server_name + "\n");
}

void Lan::move_server(const std::string& address) {
  server().set_address(address);
  publish_server_address(address);
}

std::map<std::string, std::string> Lan::domains() const {
  std::map<std::string, std::string> domains;
  for (const auto& worker : nlohmann::json::parse(user().output_of({"workers", "--json"}))) {
    domains[worker.at("name")] = worker.at("domain");
  }
  return domains;
}

std::vector<int> Lan::successes() const {
  std::map<int, int> by_job;
  for (const auto& job : nlohmann::json::parse(user().output_of({"jobs", "--json"}))) {
    by_job[job.at("id")] = job.at("succeeded");
  }
  std::vector<int> counts;
  for (const auto& [job, count] : by_job) counts.push_back(count);
  return counts;
}

}  // namespace p2hp::test
