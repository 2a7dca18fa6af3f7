#include "worker/core/allowance.hpp"

#include <algorithm>

#include "fdtp/values/text.hpp"

namespace p2hp::worker {

std::string Allowance::objection_to(const wire::JobDescription& job) const {
  if (!job.has_spec()) return {};  // only results are left of it
  if (!users.empty() && std::ranges::count(users, job.terms().owner()) == 0) {
    return "this PC's owner does not run the jobs of " + in_quotes(job.terms().owner());
  }
  if (job.spec().needs().network() && !network) {
    return "this PC's owner does not let tasks use the network";
  }
  return {};
}

}  // namespace p2hp::worker
