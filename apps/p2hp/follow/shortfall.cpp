#include "apps/p2hp/follow/shortfall.hpp"

#include <fmt/format.h>

#include "apps/p2hp/follow/wording.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::cli {

void Tally::add(const wire::Result& result) {
  if (result.superseded()) return;
  const TaskIndex index = result.index();
  if (index > next_) below_next_.unfinished.add(Range{next_, index});
  if (index < next_) {
    below_next_.unfinished.remove(index);
    below_next_.failed.remove(index);
    below_next_.expired.remove(index);
  }
  next_ = std::max(next_, index + 1);
  if (result.failure().empty()) return;
  (result.cause() == wire::Result::EXPIRED ? below_next_.expired : below_next_.failed).add(index);
}

Shortfall Tally::shortfall(const wire::JobStatus& step) const {
  Shortfall all = below_next_;
  if (next_ < step.tasks()) all.unfinished.add(Range{next_, step.tasks()});
  if (step.state() == wire::JobStatus::CANCELLED &&
      step.ending() == wire::JobStatus::DEADLINE_PASSED) {
    all.expired.add(std::exchange(all.unfinished, {}));
  }
  return all;
}

std::string summary_text(const Chain& chain, const std::optional<wire::Explanation>& explanation) {
  const wire::JobStatus all = as_one_job(chain);
  return fmt::format("job {} {}: {} of {} succeeded, {} failed{}", all.id(),
                     state_of(all, explanation), all.succeeded(), counted(all.tasks(), "task"),
                     all.failed(),
                     all.checked() == 0 ? "" : fmt::format(", {} checked", all.checked()));
}

std::string outcome_text(const Chain& chain, const wire::JobStatus& step) {
  const std::string name = step_name(chain, step);
  const std::string tasks = counted(step.tasks(), "task");
  const std::uint64_t left = step.tasks() - tasks_finished(step);
  if (step.held() && !has_ended(step)) return name + " waits for the step before it";
  if (!has_ended(step)) {
    return fmt::format("{} is still running; no result yet for {} of its {}{}", name, left, tasks,
                       step.state() == wire::JobStatus::OPEN ? ", and more may come" : "");
  }
  if (step.state() == wire::JobStatus::FINISHED) {
    const std::uint64_t failed = step.failed() - step.expired();
    if (step.tasks() == 1) return name + " " + state_of(step);
    if (failed == 0) return fmt::format("{}: {} of {} expired", name, step.expired(), tasks);
    return fmt::format("{}: {} of {} failed{}", name, failed, tasks,
                       step.expired() > 0 ? fmt::format(", and {} expired", step.expired()) : "");
  }
  switch (step.ending()) {
    case wire::JobStatus::DEADLINE_PASSED:
      return fmt::format("{} passed its hard deadline; {} of its {} expired", name,
                         left + step.expired(), tasks);
    case wire::JobStatus::EARLIER_STEP_FAILED:
      return name + " did not run, since an earlier step did not succeed";
    case wire::JobStatus::FEED_REFUSED:
      return name + " cannot take an earlier step's outputs: " + printable(step.refusal());
    default:
      return fmt::format("{} was cancelled; no result for {} of its {}", name, left, tasks);
  }
}

std::string shortfall_text(const wire::JobStatus& step, const Shortfall& shortfall) {
  std::string text;
  const auto list = [&](const char* kind, const RangeSet& tasks) {
    if (!tasks.empty()) text += fmt::format("{}: {}\n", kind, task_list(step, tasks));
  };
  list("failed", shortfall.failed);
  list("expired", shortfall.expired);
  list("not finished", shortfall.unfinished);
  return text;
}

std::string next_steps(const Chain& chain) {
  const wire::JobStatus& step = current_step(chain);
  const std::uint64_t id = chain.back().id();
  if (!has_ended(step)) {
    return fmt::format("`p2hp wait {0}` waits for the rest, and `p2hp get {0}` then delivers it",
                       id);
  }
  if (step.ending() == wire::JobStatus::FEED_REFUSED)
    return "mend the JobFile, and submit it again";
  std::string retry = fmt::format("`p2hp retry {}` runs only what has not succeeded", id);
  if (step.failed() == step.expired()) return retry;
  return fmt::format("`p2hp why {}` explains, and {}", id, retry);
}

}  // namespace p2hp::cli
