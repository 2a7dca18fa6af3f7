#include "apps/p2hp/submit/detaching.hpp"

#include <fmt/format.h>
#include <ifaddrs.h>
#include <netdb.h>

#include <array>
#include <set>

#include "apps/p2hp/node/settings.hpp"
#include "apps/p2hp/posix/streams.hpp"
#include "datapool/client/job_calls.hpp"
#include "datapool/client/lookout.hpp"
#include "fdtp/values/address.hpp"

namespace p2hp::cli {
namespace {

/// Empty unless it is an internet address.
std::string as_text(const sockaddr* address) {
  std::array<char, NI_MAXHOST> host{};
  if (address == nullptr || ::getnameinfo(address, sizeof(sockaddr_storage), host.data(),
                                          host.size(), nullptr, 0, NI_NUMERICHOST) != 0) {
    return "";
  }
  return host.data();
}

std::set<std::string> addresses_of_this_machine() {
  ifaddrs* first = nullptr;
  checked(::getifaddrs(&first), "cannot list this machine's addresses");
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, ::freeifaddrs);
  std::set<std::string> addresses;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    addresses.insert(as_text(entry->ifa_addr));
  }
  addresses.erase("");
  return addresses;
}

bool is_this_machine(const std::string& host) {
  addrinfo* first = nullptr;
  if (::getaddrinfo(host.c_str(), nullptr, nullptr, &first) != 0) return false;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, ::freeaddrinfo);
  const std::set<std::string> own = addresses_of_this_machine();
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    const std::string address = as_text(entry->ai_addr);
    if (address.starts_with("127.") || own.contains(address)) return true;
  }
  return false;
}

std::string advice_on_switching_off(const datapool::Session& session) {
  const std::string_view stay = "this machine must stay on, since";
  if (session.is_private()) return fmt::format("{} the job runs on its private pool", stay);
  const Home home = Home::from_environment();
  const wire::NodeSettings settings = home.settings();
  // A server that has several addresses may share some, such as a container bridge's, with us.
  const bool pool_is_here = std::ranges::all_of(settings.pool(), [](const std::string& address) {
    return is_this_machine(Address::parse(address).host);
  });
  if (runs(settings, wire::DATAPOOL) || pool_is_here) {
    return fmt::format("{} the pool's server runs on it", stay);
  }
  const bool has_node = home.node_id().has_value();
  if (has_node && (runs(settings, wire::MONITOR) || runs(settings, wire::DISPATCHER))) {
    return fmt::format("{} it runs a monitor or a dispatcher of the pool", stay);
  }
  return fmt::format("this machine may now be switched off{}",
                     has_node && runs(settings, wire::WORKER)
                         ? "; the tasks of its worker then go to the pool's other PCs"
                         : "");
}

}  // namespace

void warn_if_stuck(datapool::Session& session, JobId job) {
  for (const wire::JobStatus& step : datapool::job_calls::steps(session, job)) {
    datapool::Lookout lookout(session, JobId{step.id()});
    lookout.look_now();
    const bool is_waiting =
        !step.held() && !has_ended(datapool::job_calls::status(session, JobId{step.id()}));
    if (is_waiting && !session.is_private() && lookout.explanation() &&
        lookout.explanation()->workers() + lookout.explanation()->resting_workers() == 0) {
      return session.tell("no worker is online; the job waits for one (see `p2hp workers`)");
    }
  }
}

void announce_detached(const datapool::Session& session, JobId job, const Destination& destination,
                       bool json) {
  fmt::print(fmt::runtime(json ? "{{\"id\": {}}}\n" : "{}\n"), number(job));
  flush_standard_output();
  fmt::print(stderr, "p2hp: job {} and its inputs are stored; {}\n", number(job),
             advice_on_switching_off(session));
  if (destination.to == "." && !destination.force) return;
  fmt::print(stderr, "p2hp: a detached job's outputs wait in the pool; fetch them with `{}{}`\n",
             get_command(job, destination), destination.force ? " --force" : "");
}

}  // namespace p2hp::cli
