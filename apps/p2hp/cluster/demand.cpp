#include "apps/p2hp/cluster/demand.hpp"

#include <fmt/format.h>

#include <set>

#include "datapool/client/job_calls.hpp"
#include "dispatcher/policies/fit.hpp"
#include "fdtp/values/quantities.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

using Obstacle = wire::Explanation::Obstacle;

/// Without its hardware and programs, which only the node can tell.
wire::WorkerHeartbeat heartbeat_of(const Offer& offer) {
  const worker::Preferences& wanted = offer.preferences;
  wire::WorkerHeartbeat heartbeat;
  heartbeat.set_slots(offer.slots);
  wire::Software& software = *heartbeat.mutable_software();
  software.set_network(wanted.network);
  software.mutable_tags()->Add(wanted.tags.begin(), wanted.tags.end());
  software.mutable_users()->Add(wanted.users.begin(), wanted.users.end());
  software.mutable_shared_folders()->Add(wanted.shared_folders.begin(),
                                         wanted.shared_folders.end());
  return heartbeat;
}

std::string remedy_for(const Obstacle& lack, const std::string& owner) {
  switch (lack.kind()) {
    case Obstacle::CORES:
      return fmt::format("--slots {}", lack.wanted());
    case Obstacle::TAG:
      return "--pref tag=" + printable(lack.name());
    case Obstacle::FOLDER:
      return "--pref share=" + printable(lack.name());
    case Obstacle::NETWORK:
      return "--pref network=yes";
    default:
      return "--pref users=" + printable(owner);
  }
}

}  // namespace

std::string Demand::objection_to(const control::QueuedJob& job, const wire::JobSpec& spec) const {
  wire::JobTerms terms;
  terms.set_owner(job.owner());
  *terms.mutable_needs() = spec.needs();
  wire::Explanation lacks;
  if (dispatcher::fit(terms, heartbeat_of(offer_), true, &lacks) == dispatcher::Fit::no)
    return "it needs workers with " + remedy_for(lacks.obstacles(0), job.owner());

  // A subtask program may save checkpoints without saying so beforehand.
  const bool may_resume = spec.warm() || !spec.checkpoints().empty();
  const std::chrono::duration<double> length(spec.needs().time_millis() > 0
                                                 ? double(spec.needs().time_millis()) / 1000
                                             : may_resume ? 0
                                                          : job.task_seconds());
  if (length < offer_.time) return {};
  return fmt::format("its tasks may take {}, and a worker lasts {}; it needs a longer --time",
                     duration_text(length), duration_text(offer_.time));
}

std::uint64_t Demand::slots_wanted_by(const control::QueuedJob& job) {
  const JobId id{job.id()};
  auto known = jobs_.find(job.id());
  if (known == jobs_.end())
    known = jobs_.emplace(job.id(), Known{datapool::job_calls::spec(session_, id)}).first;
  const std::string objection = objection_to(job, known->second.spec);
  if (objection.empty()) {
    const std::uint64_t running = datapool::job_calls::explain(session_, id).running();
    return (job.unfinished() - std::min(job.unfinished(), running)) * job.cores();
  }
  if (!std::exchange(known->second.is_told, true))
    say_(fmt::format("passing over job {}: {}", job.id(), objection));
  return 0;
}

std::uint64_t Demand::slots_wanted(std::uint64_t enough) {
  const auto queue = session_.call<control::Queue>(control::GetQueue());
  std::set<std::uint64_t> queued;
  std::uint64_t slots = 0;
  for (const control::QueuedJob& job : queue.jobs()) {
    queued.insert(job.id());
    if (slots >= enough || job.unfinished() == 0 || !job.hold().empty()) continue;
    try {
      slots += slots_wanted_by(job);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::not_found) throw;  // else it has just been removed
    }
  }
  std::erase_if(jobs_, [&](const auto& known) { return !queued.contains(known.first); });
  return std::min(slots, enough);
}

}  // namespace p2hp::cli
