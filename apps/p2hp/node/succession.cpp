#include "apps/p2hp/node/succession.hpp"

#include <algorithm>

namespace p2hp::cli {
namespace {

constexpr Duration look_interval = 200ms;

wire::Sites sites_in(const datapool::SitesView& view) {
  wire::Sites sites;
  for (const datapool::SiteView& site : view.sites) *sites.add_sites() = site.endpoint;
  std::ranges::sort(*sites.mutable_sites(), {}, &wire::Endpoint::name);  // as in a directory
  return sites;
}

}  // namespace

Succession::Succession(Network& network, datapool::Server& server, Dispatcher dispatcher)
    : network_(network),
      server_(server),
      dispatcher_(std::move(dispatcher)),
      timer_(network.loop(), [this] { look(); }) {
  server.on_change([this] { look(); });
  look();
}

void Succession::look() {
  const datapool::SitesView view = server_.sites();
  if (!view.sites.empty()) network_.learn_sites(sites_in(view));
  has_served_ = has_served_ || view.is_master;
  if (view.is_master || !has_served_) return;
  // Its domain goes on with what it was granted. Then its workers are better off seeking a master.
  const bool has_successor = view.hangs || (!view.master.empty() && view.master != view.own);
  if (!has_successor && dispatcher_.has_work_ahead())
    return timer_.ring_by(Clock::now() + look_interval);
  has_served_ = false;
  network_.drop_links(wire::DISPATCHER);
  dispatcher_.renew();
}

}  // namespace p2hp::cli
