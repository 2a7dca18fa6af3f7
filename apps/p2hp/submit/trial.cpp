#include "apps/p2hp/submit/trial.hpp"

#include <fmt/format.h>

#include "apps/p2hp/follow/wording.hpp"
#include "apps/p2hp/output/harmless.hpp"
#include "apps/p2hp/output/report.hpp"
#include "apps/p2hp/output/table.hpp"
#include "apps/p2hp/posix/streams.hpp"
#include "datapool/client/job_calls.hpp"
#include "datapool/client/result_reader.hpp"
#include "fdtp/values/limits.hpp"
#include "fdtp/values/quantities.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {
namespace {

using Seconds = std::chrono::duration<double>;
namespace job_calls = datapool::job_calls;

struct TriedTask {
  TaskIndex place = 0;  // in the whole job
  std::int64_t number = 0;
  std::string values{};
  std::optional<wire::Result> result{};

  bool succeeded() const { return result && result->failure().empty(); }
  Seconds time() const { return std::chrono::microseconds(result->micros()); }
};

/// What the tasks that succeeded say about the whole job.
struct Estimate {
  std::uint64_t succeeded = 0;
  Seconds mean{};
  Seconds longest{};
  std::uint64_t peak_memory = 0;
  std::uint64_t at_once = 0;
  Seconds whole{};
};

std::uint64_t divided_up(std::uint64_t amount, std::uint64_t unit) {
  return (amount + unit - 1) / unit;
}

std::string values_of(const wire::JobSpec& spec, const wire::Task& task) {
  constexpr std::size_t longest = 60;
  std::string values = spec.warm() ? "" : task.has_large_input() ? "..." : task.input();
  if (values.size() > longest) values = values.substr(0, longest) + "...";
  for (int i = 0; i < task.parameters_size(); ++i) {
    values +=
        fmt::format("{}{}={}", values.empty() ? "" : " ", spec.parameters(i), task.parameters(i));
  }
  return values;
}

std::vector<TriedTask> await_tasks(datapool::Session& session, JobId sample,
                                   const wire::JobSpec& spec, const Trial& trial) {
  std::vector<TriedTask> tasks;
  trial.chosen.for_each(
      [&](TaskIndex place) { tasks.push_back({place, task_number(trial.job, place)}); });
  for (RangeSet unread{{0, tasks.size()}}; spec.listed() && !unread.empty();) {
    const std::vector<wire::Task> batch = job_calls::tasks(session, sample, unread);
    if (batch.empty()) break;
    for (const wire::Task& task : batch) {
      tasks.at(task.index()).values = values_of(spec, task);
      unread.remove(task.index());
    }
  }
  datapool::ResultReader reader(session, sample);
  for (std::vector<wire::Result> page; !(page = reader.read()).empty();) {
    for (const wire::Result& result : page) tasks.at(result.index()).result = result;
  }
  return tasks;
}

Estimate estimate_from(const std::vector<TriedTask>& tasks, std::uint64_t all,
                       std::uint64_t places) {
  Estimate estimate{.at_once = std::max<std::uint64_t>(1, std::min(places, all))};
  for (const TriedTask& task : tasks) {
    if (!task.succeeded()) continue;
    estimate.mean += (task.time() - estimate.mean) / double(++estimate.succeeded);
    estimate.longest = std::max(estimate.longest, task.time());
    estimate.peak_memory = std::max(estimate.peak_memory, task.result->peak_memory_bytes());
  }
  estimate.whole =
      std::max(estimate.longest, estimate.mean * double(divided_up(all, estimate.at_once)));
  return estimate;
}

/// Half as much again, since a sample seldom holds the largest task.
std::string suggested_memory(const Estimate& estimate) {
  const std::uint64_t wanted = estimate.peak_memory + estimate.peak_memory / 2 + 1;
  if (wanted > 2 * limits::gibibyte)
    return fmt::format("{}G", divided_up(wanted, limits::gibibyte));
  return fmt::format("{}M", 64 * divided_up(wanted, 64 * limits::mebibyte));
}

/// Three times as long, since some PCs are slower.
std::string suggested_time(const Estimate& estimate) {
  const auto wanted = std::uint64_t(3 * estimate.longest.count()) + 1;
  if (wanted > 7200) return fmt::format("{}h", divided_up(wanted, 3600));
  if (wanted > 120) return fmt::format("{}m", divided_up(wanted, 60));
  return fmt::format("{}s", 10 * divided_up(wanted, 10));
}

void print_tasks(const std::vector<TriedTask>& tasks) {
  std::vector<Row> rows = {{"TASK", "TIME", "MEMORY", "RESULT", "VALUES"}};
  for (const TriedTask& task : tasks) {
    const bool ran = task.result.has_value();
    rows.push_back({std::to_string(task.number), ran ? duration_text(task.time()) : "-",
                    ran ? size_text(task.result->peak_memory_bytes()) : "-",
                    task.succeeded() ? "done"
                    : ran            ? "failed"
                                     : "cancelled",
                    task.values});
  }
  print_table(std::move(rows));
}

void print_estimate(const Estimate& estimate, const Trial& trial) {
  fmt::print("\nA task takes {} on average and {} at most, with up to {} of memory.\n",
             duration_text(estimate.mean), duration_text(estimate.longest),
             size_text(estimate.peak_memory));
  fmt::print("The whole {} would take about {}: {}, {} at a time on the pool as it is now.\n",
             trial.later_steps > 0 ? "first step" : "job", duration_text(estimate.whole),
             counted(trial.job.tasks(), "task"), estimate.at_once);
  if (trial.due && estimate.whole > *trial.due - Clock::now()) {
    fmt::print("That is too long for its deadline, in {}.\n",
               duration_text(*trial.due - Clock::now()));
  }
  fmt::print("Suggested: --memory {} --time {}\n", suggested_memory(estimate),
             suggested_time(estimate));
}

Json to_json(const std::vector<TriedTask>& tasks, const Estimate& estimate, const Trial& trial) {
  Json report = {{"tasks", trial.job.tasks()}, {"tried", Json::array()}};
  for (const TriedTask& task : tasks) {
    if (!task.result) continue;
    report["tried"].push_back({{"task", task.number},
                               {"values", task.values},
                               {"seconds", task.time().count()},
                               {"memory_bytes", task.result->peak_memory_bytes()},
                               {"failure", task.result->failure()}});
  }
  if (estimate.succeeded > 0) {
    report["at_once"] = estimate.at_once;
    report["estimate_seconds"] = estimate.whole.count();
    report["memory"] = suggested_memory(estimate);
    report["time"] = suggested_time(estimate);
  }
  return report;
}

}  // namespace

int report_trial(datapool::Session& session, JobId sample, const wire::JobSpec& spec,
                 const Trial& trial) {
  std::uint64_t places = job_calls::explain(session, sample).places();
  const std::vector<TriedTask> tasks = await_tasks(session, sample, spec, trial);
  if (places == 0) {  // the sample had ended already
    const auto pool = session.call<wire::Capacity>(wire::MONITOR, wire::GetCapacity());
    places = pool.slots() / std::max(1U, spec.needs().cores());
  }
  const Estimate estimate = estimate_from(tasks, trial.job.tasks(), places);
  if (trial.json) {
    print_json(to_json(tasks, estimate, trial));
  } else {
    print_tasks(tasks);
    if (estimate.succeeded > 0) print_estimate(estimate, trial);
  }
  flush_standard_output();
  for (const TriedTask& task : tasks) {
    if (!task.result || task.succeeded()) continue;
    const wire::Result& result = *task.result;
    fmt::print(stderr, "error: {}\n{}",
               failure_headline(trial.job, {{task.place, task.place + 1}}, result),
               indented(harmless(result.error_tail()), error_indent) +
                   indented(advice_for(result), error_indent));
  }
  return estimate.succeeded == tasks.size() ? 0 : 1;
}

}  // namespace p2hp::cli
