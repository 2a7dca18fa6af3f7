#include "datapool/client/forecast.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/quantities.hpp"

namespace p2hp::datapool {
namespace {

/// A forecast is no more exact than this.
constexpr double margin = 1.1;

double seconds_run(const wire::RunningTask& task) {
  return double(task.millis()) / 1e3;
}

/// The whole time of a running task, if it has come far enough to tell.
std::optional<double> projected_seconds(const wire::RunningTask& task) {
  if (!task.has_progress() || !(task.progress() >= 0.01F)) return std::nullopt;
  return seconds_run(task) / std::min(task.progress(), 1.0F);
}

/// How long one task takes.
std::optional<Forecast> task_time(const wire::JobStatus& job,
                                  const wire::Explanation& explanation) {
  if (job.mean_micros() > 0) return Forecast{Seconds(double(job.mean_micros()) / 1e6)};
  if (explanation.tasks().empty()) return std::nullopt;
  double sum = 0;
  bool at_least = false;
  for (const wire::RunningTask& task : explanation.tasks()) {
    sum += projected_seconds(task).value_or(seconds_run(task));
    at_least = at_least || !projected_seconds(task);
  }
  return Forecast{Seconds(sum / explanation.tasks_size()), at_least};
}

}  // namespace

std::optional<Forecast> forecast(const wire::JobStatus& job, const wire::Explanation& explanation,
                                 std::optional<double> tasks_per_second) {
  if (has_ended(job) || job.held() || is_on_hold(job) || job.tasks() <= tasks_finished(job))
    return std::nullopt;
  const auto left = double(job.tasks() - tasks_finished(job));
  const std::optional<Forecast> each = task_time(job, explanation);
  const double usual = each ? each->left.count() : 0;
  double spent = 0;  // of the work that is left
  double longest = left > double(explanation.running()) ? usual : 0;
  for (const wire::RunningTask& task : explanation.tasks()) {
    const double rest = std::max(0.0, projected_seconds(task).value_or(usual) - seconds_run(task));
    spent += usual - rest;
    longest = std::max(longest, rest);
  }
  if (tasks_per_second) return Forecast{Seconds(std::max(left / *tasks_per_second, longest))};
  if (!each || explanation.places() == 0) return std::nullopt;
  const double share = double(explanation.places()) / (1.0 + explanation.other_users());
  const double places = std::max(share, double(explanation.running()));
  const double work = left * usual - spent + double(explanation.micros_ahead()) / 1e6;
  return Forecast{Seconds(std::max(work / places, longest)), each->at_least};
}

wire::JobStatus as_far_as_needed(wire::JobStatus job, std::uint64_t stop_after) {
  if (stop_after > 0 && stop_after < job.tasks() - job.failed())
    job.set_tasks(stop_after + job.failed());
  return job;
}

Seconds time_to_deadline(const wire::JobStatus& job) {
  return Seconds((double(job.deadline().due()) - double(job.clock())) / 1e3);
}

std::optional<std::string> deadline_warning(const wire::JobStatus& job,
                                            const std::optional<Forecast>& forecast) {
  if (!job.has_deadline() || has_ended(job)) return std::nullopt;
  const Seconds time = time_to_deadline(job);
  const char* outcome =
      job.deadline().hard() ? "tasks without a result then expire" : "it goes on all the same";
  if (time <= 0s) return fmt::format("job {} has missed its deadline; {}", job.id(), outcome);
  if (!forecast || forecast->left <= time * margin) return std::nullopt;
  return fmt::format(
      "job {} cannot meet its deadline: at this pace it needs {} {} more, and it is due in {}; {}. "
      "More PCs, fewer tasks or a later {} would help",
      job.id(), forecast->at_least ? "at least" : "about", duration_text(forecast->left),
      duration_text(time), outcome, job.warm() ? "deadline" : "--by");
}

std::optional<std::string> subtask_deadline_warning(const wire::JobStatus& job,
                                                    const wire::Explanation& explanation) {
  wire::JobStatus so_far = job;
  so_far.set_tasks(tasks_finished(job));
  for (const wire::JobStatus::TasksDue& group : job.tasks_due()) {
    so_far.set_tasks(so_far.tasks() + group.tasks());
    so_far.mutable_deadline()->set_due(group.due());
    const Seconds time = time_to_deadline(so_far);
    const std::uint64_t count = so_far.tasks() - tasks_finished(job);
    if (time <= 0s) {
      return fmt::format("job {}: {} of its subtasks missed their deadlines", job.id(), count);
    }
    const std::optional<Forecast> needed = forecast(so_far, explanation);
    if (!needed || needed->left <= time * margin) continue;
    return fmt::format(
        "job {} cannot meet its subtasks' deadlines: {} of them are due within {}, and at this "
        "pace need {} {}",
        job.id(), count, duration_text(time), needed->at_least ? "at least" : "about",
        duration_text(needed->left));
  }
  return std::nullopt;
}

}  // namespace p2hp::datapool
