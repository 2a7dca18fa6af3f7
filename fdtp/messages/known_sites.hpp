#pragma once

#include <future>

#include "fdtp/identity/home.hpp"
#include "fdtp/messages/network.hpp"

/// What a home remembers of the Datapool's sites, so that it finds the pool when the machine that
/// its invitation named is gone.
namespace p2hp {

/// In the home.
inline constexpr const char* known_sites_name = "sites.json";

/// In the home of one site among several, whose store must come from the others. It lies with the
/// keys because it matters for as long as they are there.
inline constexpr const char* among_sites_marker = "identity/among-sites";

/// None if the file is missing or damaged; the next directory brings them again.
wire::Sites read_known_sites(const Home& home);
void save_known_sites(const Home& home, const wire::Sites& sites);

/// Where the home seeks the Datapool: as its settings say, and at the sites.
Addresses pool_addresses(const Home& home, const wire::NodeSettings& settings);

/// Gives the network the sites that the home knows, and has the home remember those that it learns.
/// Ends after the network's loop has, and waits until the last change is on disk.
class KnownSites {
 public:
  KnownSites(const Home& home, Network& network);

 private:
  std::future<void> saving_;  // a sync must not hold up the loop
};

}  // namespace p2hp
