#include "fdtp/messages/known_sites.hpp"

#include <google/protobuf/util/json_util.h>

#include "fdtp/identity/sharing.hpp"
#include "fdtp/values/address.hpp"

namespace p2hp {

wire::Sites read_known_sites(const Home& home) {
  const fs::path path = shared_home(home) / known_sites_name;
  wire::Sites sites;
  if (fs::exists(path) &&
      !google::protobuf::util::JsonStringToMessage(read_file(path), &sites).ok())
    sites.Clear();
  return sites;
}

void save_known_sites(const Home& home, const wire::Sites& sites) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  std::string json;
  if (google::protobuf::util::MessageToJsonString(sites, &json, options).ok())
    write_file_durably(shared_home(home) / known_sites_name, json);
}

Addresses pool_addresses(const Home& home, const wire::NodeSettings& settings) {
  Addresses addresses(settings.pool().begin(), settings.pool().end());
  const wire::Sites known = read_known_sites(home);
  for (const wire::Endpoint& site : known.sites()) add_new_addresses(addresses, site.addresses());
  return addresses;
}

KnownSites::KnownSites(const Home& home, Network& network) {
  network.learn_sites(read_known_sites(home));
  network.watch_sites([this, home](const wire::Sites& sites) {
    saving_ = std::async(std::launch::async, [home, sites, earlier = std::move(saving_)]() mutable {
      earlier = {};  // waits for it
      try {
        save_known_sites(home, sites);
      } catch (const std::exception&) {
        return;  // on a full or read-only disk they serve this process alone
      }
    });
  });
}

}  // namespace p2hp
