#include "apps/p2hp/manage/site_report.hpp"

#include <future>

#include "apps/p2hp/node/settings.hpp"
#include "apps/p2hp/output/harmless.hpp"
#include "apps/p2hp/output/table.hpp"
#include "datapool/server/site_messages.pb.h"
#include "fdtp/control/text.hpp"
#include "fdtp/identity/renewal.hpp"
#include "fdtp/messages/known_sites.hpp"
#include "fdtp/transfer/data_channel.hpp"
#include "fdtp/values/address.hpp"
#include "fdtp/values/quantities.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

using control::Site;
using control::SiteList;

SiteList ask_site(const TlsContext& tls, wire::Role as, const std::string& address,
                  const std::stop_token& stop) {
  wire::SiteQuestion question;
  question.mutable_report();
  SiteList list;
  try {
    transfer::DataChannel channel(
        tls.dial(as, {wire::DATAPOOL, Service::Channel::site_files}, {address}, stop),
        transfer::Side::client, stop);
    channel.set_patience(dial_limit);
    if (list.ParseFromString(channel.ask(question.SerializeAsString()))) return list;
  } catch (const Error&) {
    return {};  // the others tell of it
  }
  return {};
}

SiteList best_view(const TlsContext& tls, wire::Role as, const Addresses& addresses) {
  std::stop_source has_masters;
  std::vector<std::future<SiteList>> answers;
  for (const std::string& address : addresses) {
    answers.push_back(std::async(std::launch::async, [&, address] {
      SiteList list = ask_site(tls, as, address, has_masters.get_token());
      if (list.has_losses()) has_masters.request_stop();
      return list;
    }));
  }
  const auto worth = [](const SiteList& list) {
    const auto in_touch = [](const Site& site) { return site.state() != Site::UNREACHABLE; };
    return std::pair(list.has_losses(), std::ranges::count_if(list.sites(), in_touch));
  };
  SiteList best;
  for (std::future<SiteList>& answer : answers) {
    if (SiteList list = answer.get(); worth(list) > worth(best)) best = std::move(list);
  }
  return best;
}

std::string outlook(const SiteList& list) {
  const auto count = [&](auto chosen) {
    return std::ranges::count_if(list.sites(),
                                 [&](const Site& site) { return site.votes() && chosen(site); });
  };
  const auto voters = count([](const Site&) { return true; });
  if (voters == 0) return list.told_by() + " has no records yet, and reaches no master";
  if (list.master().empty()) {
    return fmt::format(
        "no master, so it refuses all requests; {} reaches {} of the {} sites that "
        "vote, counting itself, and a master needs {}",
        list.told_by(), count([](const Site& site) { return site.state() != Site::UNREACHABLE; }),
        voters, voters / 2 + 1);
  }
  const std::string master = "the master is " + list.master();
  if (!list.has_losses()) return master + ", says " + list.told_by() + ", but it does not answer";
  if (list.sites_size() == 1)
    return "one site, " + list.master() + "; the pool cannot take its loss";
  if (list.losses() > 0) {
    return fmt::format("{}; the pool can take the loss of {} site{}", master, list.losses(),
                       list.losses() == 1 ? "" : "s");
  }
  if (voters != 2 || count([](const Site& site) { return site.state() == Site::REPLICA; }) == 0)
    return master + "; the pool can take the loss of no site";
  return master +
         "; the pool can take the loss of no site\nboth sites have all data, so it outlives either "
         "disk; but it stops while either is down, and only a third site changes that";
}

Row row_of(const Site& site) {
  std::string state = in_lower_case(Site::State_Name(site.state()));
  std::ranges::replace(state, '_', ' ');
  return {site.name(),
          state,
          site.votes() ? "yes" : "not yet",
          site.has_lag_bytes() ? size_text(site.lag_bytes()) : "-",
          site.has_lag_files() ? std::to_string(site.lag_files()) : "-",
          listed(site.addresses())};
}

/// Only the master's list is sure to be whole, so another's takes no site away.
void remember(const Home& home, const SiteList& list) {
  const wire::Sites known = read_known_sites(home);
  wire::Sites sites;
  for (const Site& site : list.sites()) {
    wire::Endpoint& endpoint = *sites.add_sites();
    endpoint.set_name(site.name());
    *endpoint.mutable_addresses() = site.addresses();
  }
  for (const wire::Endpoint& site : known.sites()) {
    if (!list.has_losses() && std::ranges::count(list.sites(), site.name(), &Site::name) == 0)
      *sites.add_sites() = site;
  }
  if (sites.SerializeAsString() != known.SerializeAsString()) save_known_sites(home, sites);
}

SiteList survey(const Home& home, wire::Role as, const Addresses& addresses) {
  TlsContext tls(home.authority().certificate);
  tls.add_identity(as, current_identity(home, as));
  SiteList list = best_view(tls, as, addresses);
  const auto master = std::ranges::find(list.sites(), list.master(), &Site::name);
  if (list.has_losses() || master == list.sites().end()) return list;
  // The master may be a site that this home has not heard of.
  if (SiteList own = best_view(tls, as, addresses_in(*master)); own.has_losses()) return own;
  // The others may have replaced it while it was waited for.
  Addresses others;
  for (const Site& site : list.sites()) {
    if (site.name() != master->name() && site.state() != Site::UNREACHABLE)
      others.insert(others.end(), site.addresses().begin(), site.addresses().end());
  }
  const SiteList later = best_view(tls, as, others);
  return later.sites().empty() ? list : later;
}

void tell_of_removal(const Home& home, const SiteList& list) {
  const wire::NodeSettings settings = home.settings();
  const wire::Member* const own = find_member(settings, wire::DATAPOOL);
  if (own == nullptr || list.master().empty() ||
      std::ranges::count(list.sites(), own->name(), &Site::name) > 0)
    return;
  fmt::print(
      "this site, {}, was removed from the pool; run `p2hp down` and delete {}, which holds the "
      "pool's keys and data\n",
      own->name(), home.folder().string());
}

}  // namespace

std::optional<SiteList> survey_sites(const Home& home) {
  if (!home.is_set_up()) return std::nullopt;
  const wire::NodeSettings settings = home.settings();
  const wire::Role role = find_member(settings, wire::OWNER) != nullptr ? wire::OWNER : wire::USER;
  if (find_member(settings, role) == nullptr) return std::nullopt;
  SiteList list = survey(home, role, pool_addresses(home, settings));
  try {
    if (list.sites_size() > 1 || !read_known_sites(home).sites().empty()) remember(home, list);
  } catch (const std::exception&) {
    return list;  // a report needs no room on the disk
  }
  return list;
}

SiteList find_sites(const Home& home, const std::string& address) {
  const wire::NodeSettings settings = home.is_set_up() ? home.settings() : wire::NodeSettings();
  if (settings.members().empty()) {
    throw Error(ErrorCode::invalid,
                home.folder().string() +
                    " is in no pool; `p2hp join` with a new invitation, which names all sites");
  }
  SiteList list =
      survey(home, settings.members().rbegin()->role(), {Address::parse(address).text()});
  if (list.sites().empty()) {
    throw Error(ErrorCode::unavailable, "no site of this home's pool answers at " +
                                            printable(address) +
                                            "; `p2hp sites` on a site lists their addresses");
  }
  remember(home, list);
  return list;
}

void print_sites(const Home& home, const SiteList& list) {
  if (list.sites().empty()) {
    return fmt::print(
        "Datapool: no site answers at {}; `p2hp sites find HOST:PORT` names another\n",
        harmless(listed(pool_addresses(home, home.settings()))));
  }
  tell_of_removal(home, list);
  fmt::print("Datapool: {}\n", harmless(outlook(list)));
  if (list.sites_size() == 1) return;
  std::vector<Row> rows = {{"SITE", "STATE", "VOTES", "LAG", "FILES BEHIND", "ADDRESSES"}};
  for (const Site& site : list.sites()) rows.push_back(row_of(site));
  print_table(std::move(rows));
}

}  // namespace p2hp::cli
