#include "dispatcher/committer.hpp"

#include "fdtp/schema/job_spec.hpp"

namespace p2hp::dispatcher {
namespace {

constexpr Duration pause_after_refused_commit = 1s;
/// A commit costs the Datapool far more than a result does, so a large domain gathers results.
constexpr Duration commit_pause_per_worker = 1ms;

}  // namespace

void Committer::pause(Instant now, const std::string& why, Outbox& out) {
  next_commit_ = now + pause_after_refused_commit;
  if (std::exchange(last_refusal_, why) != why)
    out.log(LogLevel::warning, "keeps its results for now: " + why);
}

Instant Committer::advance(Instant now, Epoch epoch, Outbox& out) {
  if (epoch == Epoch::none) return never;
  const auto ask_about = [&](auto request, JobId job, const RangeSet& tasks) {
    if (tasks.empty()) return;
    request.set_epoch(number(epoch));
    *request.mutable_tasks() = job_tasks(job, tasks);
    datapool_.ask(wrap(std::move(request)), out);
  };
  if (std::exchange(claims_due_, false)) {
    for (const auto& [id, job] : roster_.jobs) roster_.unclaimed[id] = job.queue.ungranted();
  }
  for (const auto& [id, tasks] : std::exchange(roster_.unclaimed, {}))
    ask_about(wire::Claim(), id, roster_.jobs.at(id).queue.ungranted(tasks));
  for (const JobId id : std::set(roster_.owing)) {
    Job& job = roster_.jobs.at(id);
    ask_about(wire::Release(), id, job.queue.take_owed(job.places == 0 || roster_.slots == 0));
    roster_.refresh(job);
  }
  if (!results_.can_commit()) return never;
  const Duration pause =
      std::min(results_.patience(), commit_pause_per_worker * std::ssize(roster_.workers));
  if (const Instant due = std::max(next_commit_, last_commit_ + pause); now < due) return due;
  last_commit_ = now;
  commit_call_ = datapool_.ask(wrap(results_.begin_commit(epoch)), out);
  return never;
}

}  // namespace p2hp::dispatcher
