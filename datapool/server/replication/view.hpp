#pragma once

#include <p2hp/error.hpp>

#include <cstdint>
#include <string>
#include <vector>

#include "fdtp/schema/values.pb.h"

namespace p2hp::datapool {

struct SiteView {
  wire::Endpoint endpoint;
  bool votes = false;
  bool connected = false;
  /// It has all that the master had a second ago.
  bool caught_up = false;
  /// Of the master's log, as of when the site was last heard; 0 if it never was.
  std::uint64_t lag_bytes = 0;
};

/// The Datapool's sites, as one of them sees them.
struct SitesView {
  std::string own;
  /// Empty if it knows of none.
  std::string master;
  /// It is the master, and its ledger takes requests.
  bool is_master = false;
  /// It was the master until its disk hung, and cannot learn who is now.
  bool hangs = false;
  bool removed = false;
  /// With its own. Empty while the pool has only ever had one.
  std::vector<SiteView> sites;
};

/// Why a site that is not the master refuses a request.
Error no_master_error(const SitesView& view);

}  // namespace p2hp::datapool
