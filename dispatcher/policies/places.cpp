#include "dispatcher/policies/places.hpp"

#include "dispatcher/checking/checks.hpp"
#include "dispatcher/policies/fit.hpp"
#include "dispatcher/policies/lifetimes.hpp"

namespace p2hp::dispatcher::places {
namespace {

constexpr std::size_t looks_per_recount = 50'000;
constexpr std::size_t most_few = 1024;
constexpr Duration time_to_look = 10s;

bool runs_anywhere(const Roster& roster, const Job& job) {
  const wire::Needs& needs = job.needs();
  return roster.slots == 0 ||
         (needs.cores() <= 1 && needs.memory_bytes() == 0 && needs.disk_bytes() == 0 &&
          needs.programs().empty() && needs.tags().empty() && needs.folders().empty() &&
          !needs.network() && !roster.has_choosy_workers &&
          job.terms().shared_bytes() <= roster.least_free_disk && !job.has_been_barred);
}

std::uint64_t survey(Roster& roster, Job& job, Outbox& out) {
  std::uint64_t places = 0;
  for (const auto& [grade, link] : roster.by_pace) {
    Worker& worker = roster.workers.at(link);
    const Fit verdict = fit(job.terms(), worker.heartbeat, roster.has_shared_files(worker, job));
    if (verdict == Fit::no || roster.pause_of(worker, job.id) != nullptr) continue;
    if (!lifetimes::has_time_for(roster.now, worker, job.needs(), &job)) continue;
    if (verdict == Fit::undecided) look_for(roster.now, worker, job.needs(), out);
    places += worker.slots() / worker.width_of(job);
    if (job.few_fit.size() <= most_few) job.few_fit.push_back(link);
  }
  if (job.few_fit.size() > std::min(most_few, roster.workers.size() / 4)) job.few_fit = {};
  return places;
}

}  // namespace

void count(Roster& roster, Job& job, Outbox& out) {
  job.few_fit.clear();
  std::optional<std::uint64_t> places;
  if (!runs_anywhere(roster, job)) places = survey(roster, job, out);
  if (is_checked(job.checking())) {
    job.jury = checks::jury_for(roster, job.id, job.terms());
    if (checks::is_stuck(job)) places = 0;
  }
  if (places == roster.slots) places.reset();
  if (job.terms().on_hold()) places = 0;  // so the monitor takes its unstarted tasks back
  if (places == job.places) return;
  job.places = places;
  ++roster.places_version;
  roster.changed.insert(job.id);
  roster.fresh.insert(job.id);
}

void find_extremes(Roster& roster) {
  const auto may_not_fit = [&](const auto& entry) {
    const Job& job = entry.second;
    return job.owner != nullptr &&
           (roster.has_choosy_workers || job.terms().shared_bytes() > roster.least_free_disk);
  };
  if (std::ranges::none_of(roster.jobs, may_not_fit)) return;
  roster.least_free_disk = UINT64_MAX;
  roster.has_choosy_workers = false;
  for (const auto& [link, worker] : roster.workers) {
    if (worker.is_choosy()) roster.has_choosy_workers = true;
    roster.least_free_disk =
        std::min(roster.least_free_disk, worker.heartbeat.hardware().free_disk_bytes());
  }
}

JobId recount(Roster& roster, JobId next, Outbox& out) {
  std::size_t looks = 0;
  for (auto entry = roster.jobs.lower_bound(next); entry != roster.jobs.end(); ++entry) {
    Job& job = entry->second;
    if (looks >= looks_per_recount) return job.id;
    if (job.owner == nullptr) continue;
    if (!runs_anywhere(roster, job) || is_checked(job.checking())) looks += roster.workers.size();
    count(roster, job, out);
  }
  return {};
}

void look_for(Instant now, Worker& worker, const wire::Needs& needs, Outbox& out) {
  std::erase_if(worker.asked_for,
                [&](const auto& asked) { return now >= asked.second + time_to_look; });
  wire::LookFor request;
  for (const std::string& program : needs.programs()) {
    if (worker.asked_for.try_emplace(program, now).second) request.add_programs(program);
  }
  if (!request.programs().empty()) out.send(worker.link, wrap(std::move(request)));
}

}  // namespace p2hp::dispatcher::places
