#include "dispatcher/history/activity.hpp"

#include <fnmatch.h>

#include <cmath>

#include "dispatcher/history/recording.hpp"
#include "fdtp/control/activity.pb.h"
#include "fdtp/control/workers.pb.h"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/pattern.hpp"

namespace p2hp::dispatcher {
namespace {

/// What is briefer than this part of the period is joined.
constexpr int grains_per_period = 400;
constexpr std::size_t most_running_listed = 256;

double seconds_in(Duration time) {
  return double(time / 1ms) / 1000;
}

control::Span::State wire_state(Span::State state) {
  constexpr std::array states = {control::Span::SUCCEEDED, control::Span::FAILED,
                                 control::Span::RUNNING, control::Span::INTERRUPTED,
                                 control::Span::HIDDEN};
  return states.at(std::size_t(state));
}

control::Span describe(Instant now, const Span& span) {
  control::Span told;
  told.set_state(wire_state(span.state));
  told.set_began_seconds_ago(seconds_in(now - span.begin));
  told.set_ended_seconds_ago(seconds_in(now - span.end));
  told.set_slot_seconds(seconds_in(span.busy));
  if (span.state == Span::State::hidden) return told;
  told.set_job(number(span.job));
  told.set_task(span.task);
  told.set_tasks(span.tasks);
  if (span.is_group) told.set_process_group(true);
  return told;
}

std::vector<Span> running_spans(Instant now, const Worker& worker) {
  std::vector<Span> spans;
  for (const auto& [id, holding] : worker.holdings) {
    for (const auto& [started, index] : started_runs(worker, holding)) {
      if (spans.size() == most_running_listed) return spans;
      spans.push_back({started, now, Span::State::running, holding.job.is_group(), id,
                       &holding.job.terms().owner(), task_number(holding.job.spec(), index)});
    }
  }
  return spans;
}

control::Timeline timeline_of(Roster& roster, const std::string& name,
                              const control::ReadTimelines& question) {
  const Duration period = std::chrono::milliseconds(question.millis());
  control::Timeline timeline;
  timeline.set_worker(name);
  std::vector<Span> spans;
  if (const Worker* worker = roster.find(name)) spans = running_spans(roster.now, *worker);
  const auto& tracks = roster.chronicle.tracks();
  if (const auto entry = tracks.find(name); entry != tracks.end()) {
    const Track& track = entry->second;
    spans.insert(spans.end(), track.spans().begin(), track.spans().end());
    if (track.forgotten() > roster.now - period)
      timeline.set_forgotten_seconds_ago(seconds_in(roster.now - track.forgotten()));
  }
  std::ranges::sort(spans, {}, [](const Span& span) { return std::pair(span.begin, span.task); });

  std::vector<Span> shown;
  for (Span& span : spans) {
    if (span.end < roster.now - period) continue;
    if (question.has_user() && *span.owner != question.user()) {
      span.state = Span::State::hidden;
      span.job = {};
    }
    fold(shown, span, span.state == Span::State::running ? 0s : period / grains_per_period);
  }
  for (const Span& span : shown) *timeline.add_spans() = describe(roster.now, span);
  return timeline;
}

/// Plain names are looked up, so that a page of them costs the same in a domain of any size.
std::set<std::string> names_matching(const Roster& roster, const control::ReadTimelines& question) {
  std::set<std::string> names;
  std::vector<std::string> wild;
  for (const std::string& pattern : question.workers()) {
    if (has_wildcard(pattern)) wild.push_back(pattern);
    if (!has_wildcard(pattern)) names.insert(as_path(pattern));
  }
  if (wild.empty()) return names;
  for (const auto& [name, reputation] : roster.reputations) {
    const auto fits = [&, &text = name](const std::string& pattern) {
      return ::fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
    };
    if (std::ranges::any_of(wild, fits)) names.insert(name);
  }
  return names;
}

control::TimelineList timelines(Roster& roster, const control::ReadTimelines& question) {
  control::TimelineList list;
  for (const std::string& name : names_matching(roster, question)) {
    if (std::uint32_t(list.timelines_size()) == question.limit()) break;
    control::Timeline timeline = timeline_of(roster, name, question);
    if (!timeline.spans().empty()) *list.add_timelines() = std::move(timeline);
  }
  return list;
}

control::Throughput throughput(const Roster& roster, const control::ReadThroughput& question) {
  const Odometer::History history =
      roster.chronicle.odometer.history(roster.now, std::chrono::milliseconds(question.millis()));
  control::Throughput answer;
  answer.set_step_seconds(seconds_in(history.step));
  for (const Odometer::Reading& added : history.steps) {
    control::Throughput::Step& step = *answer.add_steps();
    step.set_succeeded(std::llround(added.succeeded));
    step.set_failed(std::llround(added.failed));
    step.set_busy_slots(added.busy_slot_seconds / answer.step_seconds());
    step.set_slots(added.slot_seconds / answer.step_seconds());
  }
  return answer;
}

control::Domain counts(const Roster& roster) {
  control::Domain domain;
  domain.set_workers(roster.workers.size());
  domain.set_resting_workers(std::ranges::count_if(roster.workers, [](const auto& entry) {
    return entry.second.heartbeat.rest() != wire::WorkerHeartbeat::NONE;
  }));
  domain.set_slots(roster.slots);
  domain.set_busy_slots(roster.busy_slots);
  return domain;
}

}  // namespace

std::optional<wire::Message> tell_activity(Roster& roster, const wire::Message& question) {
  const std::uint64_t call = question.call();
  if (holds<control::ReadTimelines>(question))
    return wrap(timelines(roster, disclose<control::ReadTimelines>(question)), call);
  if (holds<control::ReadThroughput>(question))
    return wrap(throughput(roster, disclose<control::ReadThroughput>(question)), call);
  if (holds<control::CountWorkers>(question)) return wrap(counts(roster), call);
  return std::nullopt;
}

}  // namespace p2hp::dispatcher
