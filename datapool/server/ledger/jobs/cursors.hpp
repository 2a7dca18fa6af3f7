#pragma once

#include <map>
#include <set>

#include "datapool/server/ledger/jobs/job_book.hpp"

namespace p2hp::datapool {

/// A job that was unfinished in a restored backup records its remaining results anew, in another
/// order. A cursor among those may stem from before the restore, so it is believed only on a link
/// that has read its way there.
class Cursors {
 public:
  /// Throws if the cursor may count other results than the job has.
  void check(LinkId link, const JobBook& job, std::uint64_t cursor);

  void forget(LinkId link) { believed_.erase(link); }

 private:
  std::map<LinkId, std::set<JobId>> believed_;
};

}  // namespace p2hp::datapool
