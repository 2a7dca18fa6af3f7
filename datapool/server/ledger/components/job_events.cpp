#include "datapool/server/ledger/components/job_events.hpp"

#include <fmt/format.h>

#include "fdtp/schema/chain.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::datapool::job_events {
namespace {

/// Later failures wait until they are a tenth of those before, so a million make 200 events.
constexpr std::uint64_t failures_told_at_once = 100;
constexpr std::size_t longest_failure = 300;

/// Those of the parallel tools come and go within moments, and would drown all else.
bool is_untold(const JobBook& job) {
  return job.record().terms().group().hurried();
}

void append(Books& books, const JobBook& job, std::string kind, const std::string& what,
            events::Details details, std::vector<std::string> subjects = {}) {
  if (is_untold(job)) return;
  const wire::JobStatus& status = job.status();
  details.emplace_back("name", status.name());
  events::append(books,
                 {.kind = std::move(kind),
                  .text = fmt::format("{} {} ({}) {}", status.group() ? "process group" : "job",
                                      status.id(), status.name(), what),
                  .user = status.owner(),
                  .job = job.id(),
                  .subjects = std::move(subjects),
                  .details = std::move(details)});
}

void tell_of_failures(Books& books, JobBook& job, const std::optional<wire::Result>& example) {
  const wire::JobStatus& status = job.status();
  const std::uint64_t told = std::min(job.record().told_failures(), status.failed());
  const std::uint64_t untold = status.failed() - told;
  const bool is_due = has_ended(status) || told < failures_told_at_once || untold >= told / 10;
  job.record().set_told_failures(is_due ? status.failed() : told);
  if (!is_due || untold == 0) return;

  events::Details details = {{"count", fmt::to_string(untold)}};
  std::string what = fmt::format("has {} more failed {}", untold, untold == 1 ? "task" : "tasks");
  if (!example) return append(books, job, "task.failed", what, details);
  const std::string task = fmt::to_string(task_number(status, example->index()));
  const std::string failure = example->failure().substr(0, longest_failure);
  what = untold == 1 ? fmt::format("has failed task {}: {}", task, failure)
                     : fmt::format("{}, such as task {}: {}", what, task, failure);
  details.insert(details.end(), {{"task", task}, {"failure", failure}});
  append(books, job, "task.failed", what, details,
         {example->workers().begin(), example->workers().end()});
}

void tell_of_end(Books& books, const JobBook& job) {
  const wire::JobStatus& status = job.status();
  events::Details details = {{"outcome", state_of(status)},
                             {"tasks", fmt::to_string(status.tasks())},
                             {"succeeded", fmt::to_string(status.succeeded())},
                             {"failed", fmt::to_string(status.failed())}};
  if (status.next() != 0) details.emplace_back("next_step", fmt::to_string(status.next()));
  tell(books, job, "ended",
       fmt::format("has ended: {}, {} of {} succeeded", state_of(status), status.succeeded(),
                   status.tasks()),
       std::move(details));
}

}  // namespace

void tell(Books& books, const JobBook& job, const std::string& kind, const std::string& what,
          events::Details details) {
  append(books, job, (job.status().group() ? "process_group." : "job.") + kind, what,
         std::move(details));
}

void tell_of_submission(Books& books, const JobBook& job) {
  const bool is_group = job.status().group();
  const char* const verb = is_group ? "started" : "submitted";
  tell(books, job, verb, fmt::format("was {} by {}", verb, job.status().owner()));
}

void tell_of_removal(Books& books, const JobBook& job) {
  const std::string verb = job.status().group() ? "reaped" : "removed";
  tell(books, job, verb, "was " + verb);
}

void tell_of_changes(Books& books, JobBook& job, const JobBook::Changes& changes) {
  const bool ended = has_ended(job.status());
  if (changes.had_ended && !ended) tell(books, job, "reopened", "runs again");
  tell_of_failures(books, job, changes.first_failure);
  if (ended && !changes.had_ended) tell_of_end(books, job);
}

}  // namespace p2hp::datapool::job_events
