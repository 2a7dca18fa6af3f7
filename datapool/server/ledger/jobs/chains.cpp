#include "datapool/server/ledger/jobs/chains.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "datapool/server/ledger/jobs/feeds.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::datapool::chains {
namespace {

void release(Books& books, JobBook& step) {
  if (const std::optional<std::string> refusal = feeds::give(books, step)) {
    step.status().set_refusal(*refusal);
    return step.end_early(wire::JobStatus::FEED_REFUSED);
  }
  step.status().set_held(false);
}

}  // namespace

void save_as_next_step(Books& books, JobBook& job) {
  const wire::JobSpec& spec = job.outline();
  if (spec.previous() == 0) return job.save();
  std::vector<JobBook> steps = steps_of(
      books, JobBook::open(books, JobId{spec.previous()}, {wire::USER, job.status().owner()}));
  if (steps.back().status().group())
    throw Error(ErrorCode::invalid, "a process group cannot be a step of a JobFile");
  if (steps.back().id() != JobId{spec.previous()}) {
    throw Error(ErrorCode::invalid, fmt::format("job {} has a next step already", spec.previous()));
  }
  if (steps.size() == limits::steps) {
    throw Error(ErrorCode::invalid, fmt::format("a JobFile has at most {} steps", limits::steps));
  }
  for (const wire::Feed& feed : spec.feeds()) {
    const auto source = std::ranges::find(steps, JobId{feed.job()}, &JobBook::id);
    if (source == steps.end()) {
      throw Error(ErrorCode::invalid, fmt::format("job {} is not an earlier step", feed.job()));
    }
    source->status().set_feeds(true);
    source->save();
    if (feed.each()) job.record().set_filled_by_feed(true);
  }
  job.status().set_previous(spec.previous());
  job.status().set_held(true);
  job.save();
  steps.back().status().set_next(number(job.id()));
  save(books, steps.back());
}

void save(Books& books, JobBook& job) {
  job.save();
  if (job.status().next() == 0 || !has_ended(job.status())) return;
  std::optional<JobBook> next = JobBook::find_live(books, JobId{job.status().next()});
  if (!next || !next->status().held()) return;
  if (has_succeeded(job.status())) {
    release(books, *next);
  } else {
    next->end_early(wire::JobStatus::EARLIER_STEP_FAILED);
  }
  save(books, *next);
}

std::vector<JobBook> steps_of(Books& books, const JobBook& job) {
  JobId first = job.id();
  for (std::uint64_t before = job.status().previous(); before != 0;) {
    first = JobId{before};
    before = JobBook::find(books, first)->status().previous();
  }
  std::vector<JobBook> steps;
  for (JobId step = first; number(step) != 0; step = JobId{steps.back().status().next()}) {
    steps.push_back(*JobBook::find(books, step));
  }
  return steps;
}

}  // namespace p2hp::datapool::chains
