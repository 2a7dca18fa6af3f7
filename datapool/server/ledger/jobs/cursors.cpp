#include "datapool/server/ledger/jobs/cursors.hpp"

#include <fmt/format.h>

namespace p2hp::datapool {

void Cursors::check(LinkId link, const JobBook& job, std::uint64_t cursor) {
  if (!job.record().has_restored_results()) return;
  if (cursor <= job.record().restored_results()) believed_[link].insert(job.id());
  if (believed_[link].contains(job.id())) return;
  throw Error(ErrorCode::failed,
              fmt::format("job {0} was restored from a backup with {1} results, and the later ones "
                          "are recorded anew; read them from the start, with `p2hp wait {0}` and "
                          "`p2hp get {0}`",
                          number(job.id()), job.record().restored_results()));
}

}  // namespace p2hp::datapool
