// How a network follows the Datapool's sites: which there are, and whether its own is the master.

#include "fdtp/messages/network.hpp"
#include "fdtp/values/frames.hpp"

namespace p2hp {

void Network::set_master(bool is_master) {
  if (std::exchange(is_master_, is_master) == is_master) return;
  tls_.set_replica(!is_master);
  if (is_master) {
    const auto waits = [](const End& end) { return !end.connection && end.twin == LinkId::none; };
    return drop_links(waits,
                      {ErrorCode::unavailable, "it has waited for this site to become the master"});
  }
  const auto is_masters = [](const End& end) {
    const wire::Role role = end.port->member().role;
    return (role == wire::DATAPOOL || role == wire::MONITOR) &&
           end.port->channel_ == Service::Channel::messages;
  };
  drop_links(is_masters, {ErrorCode::unavailable, "the site is not the master any more"});
}

void Network::drop_links(wire::Role role) {
  drop_links([&](const End& end) { return end.port->member().role == role; },
             {ErrorCode::unavailable, "the role has passed to another site"});
}

void Network::drop_links(const std::function<bool(const End&)>& chosen, const Error& why) {
  std::set<LinkId> links;
  for (const auto& [id, end] : ends_) {
    if (end.port != nullptr && chosen(end)) links.insert({id, end.twin});
  }
  for (const LinkId link : links) lose(link, why);
}

void Network::learn_sites(const wire::Sites& sites) {
  if (sites.SerializeAsString() == sites_.SerializeAsString()) return;
  sites_ = sites;
  Addresses addresses;
  for (const wire::Endpoint& site : sites.sites())
    addresses.insert(addresses.end(), site.addresses().begin(), site.addresses().end());
  tls_.set_sites(std::move(addresses));
  for (const auto& [id, end] : ends_) tell_sites(end);
  if (sites_watcher_) sites_watcher_(sites_);
}

void Network::watch_sites(std::function<void(const wire::Sites&)> changed) {
  sites_watcher_ = std::move(changed);
}

void Network::note_sites(const wire::Message& from_datapool) {
  if (!from_datapool.has_directory()) return;
  wire::Sites sites;
  *sites.mutable_sites() = from_datapool.directory().sites();
  // The one that is left of them need not be the one that this member's invitation named.
  if (sites.sites().empty() && !sites_.sites().empty() && !hosts_datapool())
    *sites.add_sites()->mutable_addresses() = from_datapool.directory().addresses();
  learn_sites(sites);
}

/// A worker keeps no link to the Datapool, and so would not hear of new sites.
void Network::tell_sites(const End& end) const {
  if (end.port == nullptr || !end.connection || end.link.peer.role != wire::WORKER) return;
  if (end.port->member().role == wire::DISPATCHER &&
      end.port->channel_ == Service::Channel::messages) {
    end.connection->send(wrap(sites_));
  }
}

/// Says whether the message is what `tell_sites` sends, which no port gets.
bool Network::take_sites(const End& end, const wire::Message& message) {
  if (end.link.peer.role != wire::DISPATCHER || end.port->member().role != wire::WORKER ||
      !holds<wire::Sites>(message)) {
    return false;
  }
  wire::Sites sites;
  if (!hosts_datapool() && sites.ParseFromString(message.enclosed().body())) learn_sites(sites);
  return true;
}

/// The frame is small enough for a fresh socket to take it at once.
void Network::refer(TlsStream stream) const {
  wire::Sites sites = sites_;
  for (wire::Endpoint& site : *sites.mutable_sites()) site.clear_name();
  std::string frame;
  begin_frame(frame, sites.ByteSizeLong());
  try {
    stream.try_write(frame + sites.SerializeAsString());
  } catch (const Error&) {
    return;  // it has gone
  }
}

}  // namespace p2hp
