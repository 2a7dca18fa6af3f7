#include "dispatcher/history/recording.hpp"

#include "dispatcher/policies/fit.hpp"
#include "fdtp/schema/job_spec.hpp"

namespace p2hp::dispatcher {

Recorder::Recorder(Roster& roster, const Worker& worker, const Job& job)
    : roster_(roster),
      job_(job),
      track_(roster.chronicle.track_of(roster.now, worker.name)),
      owner_(roster.chronicle.keep_name(job.terms().owner())) {}

void Recorder::add(const wire::Result& result) {
  const bool succeeded = result.failure().empty();
  roster_.chronicle.odometer.count(roster_.now, succeeded);
  add(result.index(), std::chrono::microseconds(result.micros()),
      succeeded ? Span::State::succeeded : Span::State::failed);
}

void Recorder::add(TaskIndex index, Duration took, Span::State state) {
  const Span span{roster_.now - took, roster_.now, state, job_.is_group(), job_.id, owner_};
  if (Span* const own = track_.add(span, roster_.chronicle.capacity()))
    own->task = task_number(job_.spec(), index);
}

std::vector<std::pair<Instant, TaskIndex>> started_runs(const Worker& worker,
                                                        const Holding& holding) {
  std::vector<std::pair<Instant, TaskIndex>> runs;
  for (const auto& [index, run] : holding.runs()) runs.emplace_back(run.started, index);
  std::ranges::sort(runs);
  runs.resize(std::min<std::size_t>(runs.size(), usual_slots(worker.heartbeat)));
  return runs;
}

void record_interruption(Roster& roster, const Worker& worker, const Holding& holding,
                         const RangeSet& tasks) {
  if (tasks.empty()) return;
  for (const auto& [started, index] : started_runs(worker, holding)) {
    if (!tasks.contains(index) || roster.now - started < 1s) continue;
    Recorder(roster, worker, holding.job)
        .add(index, roster.now - started, Span::State::interrupted);
  }
}

}  // namespace p2hp::dispatcher
