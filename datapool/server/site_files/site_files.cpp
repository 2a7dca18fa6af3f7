#include "datapool/server/site_files/site_files.hpp"

#include <algorithm>
#include <map>

#include "datapool/server/site_files/custodian.hpp"
#include "datapool/server/site_files/delivery.hpp"
#include "datapool/server/site_files/mirror.hpp"
#include "datapool/server/site_files/scrub.hpp"

namespace p2hp::datapool {

using namespace site_files;

namespace {

constexpr Duration tending_interval = 100ms;

std::size_t majority_of(const SitesView& view) {
  return std::ranges::count(view.sites, true, &SiteView::votes) / 2 + 1;
}

}  // namespace

class SiteFiles::Parts {
 public:
  Parts(Network& network, const fs::path& folder, wire::Endpoint own,
        std::function<SitesView()> view, std::function<wire::Message(wire::Message)> ask_ledger,
        Log log)
      : here{BlobStore(folder), DiskReserve(folder),   network.tls(),
             std::move(view),   std::move(ask_ledger), std::move(log)},
        own_(std::move(own)),
        custodian_(std::in_place, network, here, [this] { return report().SerializeAsString(); }) {}

  void start() {
    if (tender_.joinable() || here.view().sites.size() < 2) return;
    tender_ = std::jthread([this](const std::stop_token& stop) {
      while (rest_for(tending_interval, stop)) tend();
    });
    scrubber_ = std::jthread([this](const std::stop_token& stop) { scrub(here, stop); });
  }

  void stop() {
    stopping.request_stop();
    tender_ = {};
    scrubber_ = {};
    custodian_.reset();
    Mirrors last;
    const std::scoped_lock lock(mutex_);
    last.swap(mirrors_);
  }

  using Mirrors = std::map<std::string, std::shared_ptr<Mirror>>;

  /// Whoever lets go of a mirror last waits for its threads, and so must not be the ledger's.
  Mirrors mirrors() const {
    const std::scoped_lock lock(mutex_);
    return mirrors_;
  }

  void suspect(const Digest& digest) const {
    const std::scoped_lock lock(mutex_);
    for (const auto& [name, mirror] : mirrors_) mirror->suspect(digest);
  }

  control::SiteList report() const {
    SitesView view = here.view();
    if (view.sites.empty()) view.sites.push_back({.endpoint = own_, .votes = view.is_master});
    const Mirrors all = mirrors();
    control::SiteList list;
    std::size_t sound = 0;
    for (const SiteView& site : view.sites) {
      const auto mirror = all.find(site.endpoint.name());
      const control::Site& told = *list.add_sites() =
          describe(view, site, mirror == all.end() ? nullptr : mirror->second.get());
      if (site.votes && (told.state() == told.MASTER || told.state() == told.REPLICA)) ++sound;
    }
    list.set_master(view.master);
    list.set_told_by(view.own);
    if (view.is_master) list.set_losses(sound - std::min(sound, majority_of(view)));
    return list;
  }

  const Surroundings here;
  Mender mender{here};
  std::stop_source stopping;

 private:
  static control::Site describe(const SitesView& view, const SiteView& site, const Mirror* mirror) {
    const std::string& name = site.endpoint.name();
    const bool is_own = name == view.own;
    control::Site told;
    told.set_name(name);
    *told.mutable_addresses() = site.endpoint.addresses();
    told.set_votes(site.votes);
    const bool lags =
        view.is_master && (!site.caught_up || mirror == nullptr || !mirror->has_caught_up());
    told.set_state(!is_own && !site.connected ? told.UNREACHABLE
                   : name == view.master      ? told.MASTER
                   : lags || !site.votes      ? told.CATCHING_UP
                                              : told.REPLICA);
    if (!view.is_master || told.state() == told.UNREACHABLE) return told;
    told.set_lag_bytes(site.lag_bytes);
    told.set_lag_files(mirror != nullptr ? mirror->missing_files() : 0);
    return told;
  }

  void tend() {
    const SitesView view = here.view();
    const Mirrors earlier = mirrors();
    Mirrors current;
    for (const SiteView& site : view.sites) {
      const std::string& name = site.endpoint.name();
      if (name == view.own) continue;
      const auto known = earlier.find(name);
      const bool stays = known != earlier.end() &&
                         addresses_in(known->second->site()) == addresses_in(site.endpoint);
      current[name] = stays ? known->second : std::make_shared<Mirror>(here, mender, site.endpoint);
    }
    if (const std::scoped_lock lock(mutex_); current != mirrors_) mirrors_ = current;
    if (!view.is_master) return recorded_.clear();
    for (const SiteView& site : view.sites) {
      const auto mirror = current.find(site.endpoint.name());
      const bool is_own = mirror == current.end();
      record(is_own ? own_ : site.endpoint,
             site.votes ||
                 (!is_own && site.connected && site.caught_up && mirror->second->may_vote()));
    }
  }

  /// A failure is made good at the next call.
  void record(const wire::Endpoint& site, bool votes) {
    wire::UpdateSite request;
    *request.mutable_endpoint() = site;
    request.set_votes(votes);
    std::string& recorded = recorded_[site.name()];
    if (recorded != request.SerializeAsString() && here.ask_ledger(wrap(request)).has_done())
      recorded = request.SerializeAsString();
  }

  const wire::Endpoint own_;
  mutable std::mutex mutex_;
  Mirrors mirrors_;
  std::map<std::string, std::string> recorded_;  // what the ledger was last told of each site
  std::optional<Custodian> custodian_;
  std::jthread tender_;
  std::jthread scrubber_;
};

SiteFiles::SiteFiles(Network& network, const fs::path& folder, const wire::Endpoint& own,
                     std::function<SitesView()> view,
                     std::function<wire::Message(wire::Message)> ask_ledger, Log log)
    : parts_(std::make_unique<Parts>(network, folder, own, std::move(view), std::move(ask_ledger),
                                     std::move(log))) {}

SiteFiles::~SiteFiles() = default;

void SiteFiles::follow_sites() {
  parts_->start();
}

void SiteFiles::stop() {
  parts_->stop();
}

void SiteFiles::spread(const std::vector<Blob>& files) {
  const SitesView view = parts_->here.view();
  if (files.empty() || view.sites.size() < 2) return;
  const auto delivery = std::make_shared<Delivery>();
  const Parts::Mirrors mirrors = parts_->mirrors();
  for (const SiteView& site : view.sites) {
    const std::string& name = site.endpoint.name();
    if (name == view.own && site.votes) delivery->expect(name, Delivery::Weight::vote)(nullptr);
    const auto mirror = mirrors.find(name);
    if (mirror == mirrors.end()) continue;
    const auto weight = site.votes                        ? Delivery::Weight::vote
                        : mirror->second->has_caught_up() ? Delivery::Weight::awaited
                                                          : Delivery::Weight::none;
    mirror->second->send(files, delivery->expect(name, weight));
  }
  delivery->await(majority_of(view), parts_->stopping.get_token());
}

void SiteFiles::mend(const std::vector<Blob>& files) {
  parts_->mender.mend(files, parts_->stopping.get_token());
}

bool SiteFiles::may_be_elsewhere(const Blob& file) const {
  const Surroundings& here = parts_->here;
  return here.view().sites.size() > 1 && !fs::exists(here.blobs.path_of(file.digest));
}

void SiteFiles::on_removed(const Digest& digest) {
  parts_->suspect(digest);
}

control::SiteList SiteFiles::report() const {
  return parts_->report();
}

}  // namespace p2hp::datapool
