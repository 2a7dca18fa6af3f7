#include "apps/p2hp/follow/job_report.hpp"

#include "apps/p2hp/api/explanations.hpp"
#include "apps/p2hp/follow/doubts.hpp"
#include "apps/p2hp/follow/wording.hpp"
#include "apps/p2hp/output/replies.hpp"
#include "apps/p2hp/output/table.hpp"
#include "fdtp/control/job_view.hpp"

namespace p2hp::cli {
namespace {

using KnownExplanation = std::optional<wire::Explanation>;

/// Only a chain has steps.
Json to_json(const control::Job& job) {
  Json json = json_of(job);
  json.erase("steps");
  for (const control::Job& step : job.steps()) json["steps"].push_back(to_json(step));
  return json;
}

/// The explanation is of the current step.
Json to_json(const Chain& chain, const KnownExplanation& explanation = {}) {
  Json json = to_json(control::view_of(chain, std::time(nullptr), explanation));
  if (!explanation) return json;
  json["running"] = explanation->running();
  if (chain.size() > 1)
    json["steps"][&current_step(chain) - chain.data()]["running"] = json["running"];
  return json;
}

Row to_row(const control::Job& job) {
  Row row = {fmt::to_string(job.id()),
             job.name(),
             job.owner(),
             in_lower_case(control::Job::State_Name(job.state())),
             fmt::format("{}/{}", job.succeeded(), job.tasks()),
             fmt::to_string(job.failed()),
             local_date(control::seconds_of(job.submitted()))};
  if (job.has_deadline())
    row.push_back(local_date(control::seconds_of(job.deadline())) + (job.hard() ? " hard" : ""));
  return row;
}

void add_rows(const control::Job& job, std::vector<Row>& rows) {
  rows.push_back(to_row(job));
  for (int place = 0; place < job.steps_size(); ++place) {
    Row& row = rows.emplace_back(to_row(job.steps(place)));
    row[0].insert(0, "  ");
    row[1].insert(0, fmt::format("  step {}: ", place + 1));
  }
}

void set_state(control::Job& job, control::Job::State state) {
  job.set_state(state);
  auto& steps = *job.mutable_steps();
  const auto current = std::find_if(steps.begin(), steps.end(), [](const control::Job& step) {
    return step.state() != control::Job::DONE;
  });
  if (current != steps.end()) current->set_state(state);
}

}  // namespace

void report_jobs(const control::JobList& jobs, const control::ExplanationList& explanations,
                 bool json) {
  Json list = Json::array();
  std::vector<Row> rows = {
      {"JOB", "NAME", "OWNER", "STATE", "DONE", "FAILED", "SUBMITTED", "DEADLINE"}};
  for (control::Job job : jobs.jobs()) {
    const auto known = std::ranges::find(explanations.jobs(), job.id(), &control::Explanation::id);
    const bool is_explained = known != explanations.jobs().end() && known->has_running();
    if (is_explained) set_state(job, known->state());
    if (!json) add_rows(job, rows);
    if (json) list.push_back(to_json(job));
    if (json && is_explained) list.back()["running"] = known->running();
  }
  if (json) return print_json(list);
  if (jobs.jobs().empty()) return fmt::print(stderr, "there are no jobs; `p2hp run` starts one\n");
  print_table(std::move(rows));
  std::fflush(stdout);
}

void report_job(const Chain& job, bool json) {
  if (json) return print_json(to_json(job));
  fmt::print(stderr, "{}\n{}", summary_text(job), withdrawal_warnings(job));
}

void report_delivery(const Chain& job, const std::vector<Shortfall>& shortfalls,
                     const Outputs& outputs) {
  Json json = to_json(job);
  const auto describe = [&](Json& step, std::size_t place) {
    step["failed_tasks"] = task_ranges(job[place], shortfalls[place].failed, SIZE_MAX);
    step["expired_tasks"] = task_ranges(job[place], shortfalls[place].expired, SIZE_MAX);
    step["unfinished_tasks"] = task_ranges(job[place], shortfalls[place].unfinished, SIZE_MAX);
  };
  for (std::size_t place = 0; place < job.size(); ++place) {
    describe(job.size() == 1 ? json : json["steps"][place], place);
  }
  json["delivered"] = outputs.delivered();
  json["refused"] = Json::array();
  for (const datapool::Delivery::Refusal& refusal : outputs.refusals()) {
    json["refused"].push_back({{"path", refusal.path}, {"why", refusal.why}});
  }
  print_json(json);
}

void report_retry(JobId job, std::uint64_t tasks) {
  print_json({{"id", number(job)}, {"retried", tasks}});
}

void report_removal(const std::vector<JobId>& jobs) {
  Json removed = Json::array();
  for (const JobId job : jobs) removed.push_back(number(job));
  print_json({{"removed", removed}});
}

void report_reasons(const Findings& found) {
  Json json = to_json(found.job, found.explanation);
  Json reasons = json_of(api::view_of(found));
  if (!found.explanation) reasons.erase("running_tasks");
  json.update(reasons);
  print_json(json);
}

std::string progress_event(const Chain& job, const datapool::Lookout* lookout) {
  const KnownExplanation explanation = lookout != nullptr ? lookout->explanation() : std::nullopt;
  Json json = {{"event", lookout != nullptr ? "progress" : "end"}};
  json.update(to_json(job, explanation));
  if (explanation)
    json["running_tasks"] = json_of(api::view_of({job, explanation}))["running_tasks"];
  if (const auto forecast = lookout != nullptr ? lookout->forecast() : std::nullopt) {
    json[forecast->at_least ? "least_seconds_left" : "seconds_left"] = forecast->left.count();
  }
  return json_text(json, -1);
}

std::string failure_event(const wire::JobStatus& step, const wire::Result& result) {
  Json json = {{"event", "failure"}};
  json.update(json_of(api::view_of(step, {{{result.index(), result.index() + 1}}, result})));
  return json_text(json, -1);
}

std::string log_event(const wire::JobStatus& step, TaskIndex index, const char* stream,
                      const std::string& text) {
  return json_text(
      {{"job", step.id()}, {"task", task_number(step, index)}, {"stream", stream}, {"text", text}},
      -1);
}

}  // namespace p2hp::cli
