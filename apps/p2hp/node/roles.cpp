#include "apps/p2hp/node/roles.hpp"

#include <fmt/format.h>

#include "apps/p2hp/node/settings.hpp"
#include "apps/p2hp/node/site.hpp"
#include "fdtp/identity/renewal.hpp"
#include "worker/os/resources.hpp"

namespace p2hp::cli {

Roles::HostedMonitor::HostedMonitor(Network& network, const Home& home, const Addresses& own)
    : core(own,
           monitor::Notary{current_identity(home, wire::MONITOR), home.authority().certificate},
           random_seed()),
      shell(network, wire::MONITOR, true, core) {}

Roles::HostedDispatcher::HostedDispatcher(Network& network, const Home& home,
                                          const wire::Endpoint& own)
    : core(std::in_place, own, random_seed()),
      shell(network, *core, own, home.authority().certificate, home / "dispatcher") {}

Roles::Roles(Network& network, const Home& home, const NodePlan& plan) : settings_(plan.settings) {
  if (runs(settings_, wire::DATAPOOL)) {
    const wire::Endpoint site = endpoint(wire::DATAPOOL, public_addresses(settings_));
    datapool_.emplace(network, home / datapool_folder, home.authority(),
                      place_of(home, settings_, site));
    datapool_->on_change([home] {
      try {
        note_replication(home);
      } catch (const Error&) {
        return;  // a full disk; the next change tries again
      }
    });
  }
  // Beside the Datapool they name no address, and so follow it wherever it moves.
  const Addresses own =
      datapool_ || !listens(settings_) ? Addresses() : public_addresses(settings_);
  if (runs(settings_, wire::MONITOR)) monitor_.emplace(network, home, own);
  if (runs(settings_, wire::DISPATCHER)) {
    dispatcher_.emplace(network, home, endpoint(wire::DISPATCHER, own));
  }
  worker::Options options{
      .slots = settings_.has_slots() ? settings_.slots() : worker::probe_equipment().cores,
      .domain = settings_.domain(),
      .ends = plan.ends};
  if (dispatcher_ && datapool_) options.dispatcher = endpoint(wire::DISPATCHER, own);
  if (runs(settings_, wire::WORKER) && (options.slots > 0 || !listens(settings_))) {
    worker_.emplace(network, home, options, settings_.always() || datapool_);
  }
  if (dispatcher_ || (worker_ && has_port(settings_))) host_table(network, home, own);
  if ((plan.is_private || settings_.temporary()) && !worker_->trouble().empty()) {
    throw Error(ErrorCode::failed, "no task can run on this PC: " + worker_->trouble());
  }
  if (datapool_) follow_master(network);
  if (plan.is_private) janitor_.emplace(network, home);
}

bool Roles::are_ready() const {
  if (const auto view = datapool_ ? datapool_->sites() : datapool::SitesView();
      datapool_ && !view.is_master) {
    return !view.master.empty() && view.master != view.own;
  }
  // A server that leaves a role to others must be up before they can join.
  if (datapool_ && !monitor_) return true;
  const bool worker_waits_for_others = datapool_ && !dispatcher_;
  return (!monitor_ || monitor_->core.is_ready()) &&
         (!dispatcher_ || dispatcher_->core->is_ready()) &&
         (!worker_ || worker_waits_for_others || worker_->is_ready()) &&
         (!table_ || datapool_ || dispatcher_ || table_->is_ready());
}

std::string Roles::describe() const {
  std::vector<std::string> names;
  if (datapool_) names.emplace_back("Datapool");
  if (monitor_) names.emplace_back("monitor");
  if (dispatcher_) names.emplace_back("dispatcher");
  if (worker_) names.emplace_back("worker");
  std::string text = fmt::format("{} is up: {}", node_name(settings_), fmt::join(names, ", "));
  if (has_port(settings_))
    text += fmt::format("; reached at {}", fmt::join(public_addresses(settings_), ", "));
  if (worker_ && !worker_->trouble().empty()) text += "; it takes no work: " + worker_->trouble();
  return text;
}

void Roles::follow_master(Network& network) {
  const auto has_work_ahead = [this] { return dispatcher_ && dispatcher_->core->has_work_ahead(); };
  const auto renew = [this] {
    if (dispatcher_) dispatcher_->core.emplace(endpoint(wire::DISPATCHER, {}), random_seed());
  };
  succession_.emplace(network, *datapool_, Succession::Dispatcher{has_work_ahead, renew});
}

void Roles::host_table(Network& network, const Home& home, const Addresses& own) {
  const auto on_reach = [this](const Addresses& addresses) {
    if (worker_) worker_->serve_peers_at(addresses);
  };
  table_.emplace(network, home,
                 TableHost::Options{.role = dispatcher_ ? wire::DISPATCHER : wire::WORKER,
                                    .addresses = dispatcher_ ? own : public_addresses(settings_),
                                    .domain = settings_.domain(),
                                    .always = settings_.always() || datapool_ || !worker_,
                                    .worker = worker(),
                                    .on_reach = on_reach});
}

wire::Endpoint Roles::endpoint(wire::Role role, const Addresses& addresses) const {
  wire::Endpoint own;
  own.set_name(find_member(settings_, role)->name());
  own.mutable_addresses()->Add(addresses.begin(), addresses.end());
  return own;
}

}  // namespace p2hp::cli
