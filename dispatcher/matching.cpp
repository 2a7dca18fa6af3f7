#include <algorithm>

#include "dispatcher/domain.hpp"
#include "dispatcher/fit.hpp"
#include "fdtp/schema/job_spec.hpp"
#include "fdtp/values/limits.hpp"

namespace p2hp::dispatcher {
namespace {

constexpr Duration overdue_check_interval = 500ms;

/// A worker is overdue when it has finished nothing for this long, and for several usual tasks.
constexpr Duration least_overdue = 4s;
constexpr int usual_tasks_overdue = 4;

void set_member(std::set<LinkId>& group, LinkId link, bool belongs) {
  if (belongs) group.insert(link);
  if (!belongs) group.erase(link);
}

}  // namespace

/// How many of its slots have their full depth of tasks.
double Domain::fill_of(const Worker& worker) const {
  double fill = 0;
  for (const auto& [job, holding] : worker.holdings) {
    fill += static_cast<double>(holding.unfinished()) / static_cast<double>(jobs_.at(job).depth());
  }
  return fill;
}

void Domain::classify(const Worker& worker) {
  const std::uint64_t tasks = worker.unfinished();
  const bool idle = tasks < worker.slots();
  // Topping up only at half makes for fewer, larger batches.
  const bool shallow =
      worker.slots() > 0 && 2 * fill_of(worker) <= static_cast<double>(worker.slots());
  set_member(idle_, worker.link, idle);
  set_member(shallow_, worker.link, !idle && shallow);
  set_member(queueing_, worker.link, tasks > worker.slots());
}

bool Domain::has_ready_tasks() const {
  return std::ranges::any_of(jobs_, [](const auto& job) { return job.second.ready() > 0; });
}

/// Of those that the worker can run, the job that fills the fewest slots; of equals, the oldest.
JobQueues::iterator Domain::next_job(Instant now, const Worker& worker) {
  const auto is_barred = [&](const auto& job) {
    const auto held = worker.holdings.find(job.first);
    return job.second.ready() == 0 ||
           fit(job.second.description()->terms(), worker.heartbeat, true) == Fit::no ||
           (held != worker.holdings.end() && now < held->second.unfit_until);
  };
  const auto best = std::ranges::min_element(jobs_, {}, [&](const auto& job) {
    return std::pair(is_barred(job), job.second.occupancy());
  });
  return best == jobs_.end() || is_barred(*best) ? jobs_.end() : best;
}

Instant Domain::match(Instant now, Outbox& out) {
  if (results_.is_full()) return never;
  while (feed(now, idle_, out)) continue;
  feed(now, shallow_, out);
  return std::min(take_back(now, out), copy_overdue(now, out));
}

/// Says whether there was a job for any of them.
bool Domain::feed(Instant now, const std::set<LinkId>& hungry, Outbox& out) {
  bool fed = false;
  for (auto next = hungry.begin(); next != hungry.end() && has_ready_tasks();) {
    Worker& worker = workers_.at(*next++);  // feeding it may take it out of the set
    const auto job = next_job(now, worker);
    if (job == jobs_.end()) continue;
    fed = true;
    JobQueue& queue = job->second;

    const std::uint64_t free_slots = worker.slots() - std::min(worker.slots(), worker.unfinished());
    const double spare = std::max(0.0, static_cast<double>(worker.slots()) - fill_of(worker));
    const auto room = static_cast<std::uint64_t>(spare * static_cast<double>(queue.depth()));
    // No more than its share, so that the end of a job is spread over all.
    const std::uint64_t share = (queue.ready() * worker.slots() + slots_ - 1) / slots_;
    const std::uint64_t count = std::max(free_slots, queue.owed() > 0 ? 0 : room);
    assign(now, worker, job->first, queue.take_ready(std::min(count, share)), out);
  }
  return fed;
}

void Domain::assign(Instant now, Worker& worker, JobId job, const RangeSet& tasks, Outbox& out) {
  if (tasks.empty()) return;
  const JobQueue& queue = jobs_.at(job);
  if (worker.unfinished() == 0) worker.last_progress = now;
  Holding& holding = worker.holdings[job];
  holding.tasks.add(tasks);
  classify(worker);

  wire::Assign batch;
  if (!std::exchange(holding.described, true)) *batch.mutable_description() = *queue.description();
  std::size_t bytes = 0;
  std::uint64_t left = tasks.size();
  tasks.for_each([&](TaskIndex index) {
    wire::Task& task = *batch.add_tasks() = queue.task(index);
    const wire::Needs& needs = queue.description()->spec().needs();
    const auto slots =
        width(needs, std::max(needs.memory_bytes(), task.memory_bytes()), worker.heartbeat);
    if (slots > 1) task.set_slots(std::min(slots, worker.slots()));
    bytes += weight(task);
    if (--left > 0 && bytes < limits::batch_bytes) return;
    batch.set_clock(clock_.reading_at(now));
    batch.set_job(number(job));
    out.send(worker.link, wrap(std::exchange(batch, {})));
    bytes = 0;
  });
}

Instant Domain::take_back(Instant now, Outbox& out) {
  const bool has_other_work = has_ready_tasks() || std::ranges::any_of(jobs_, [](const auto& job) {
                                return !job.second.without_input().empty();
                              });
  const bool owing =
      std::ranges::any_of(jobs_, [](const auto& job) { return job.second.owed() > 0; });
  std::size_t wanted = owing ? queueing_.size() : has_other_work ? 0 : idle_.size();
  Instant due = never;
  for (auto next = queueing_.begin(); next != queueing_.end() && wanted > 0; ++next) {
    Worker& worker = workers_.at(*next);
    if (now < worker.next_recall) {
      due = std::min(due, worker.next_recall);
      continue;
    }
    --wanted;
    const std::uint64_t queued = worker.unfinished() - worker.slots();
    worker.next_recall = never;
    wire::Recall recall;
    recall.set_count(worker.slots() == 0 ? queued : (queued + 1) / 2);
    out.send(worker.link, wrap(recall));
  }
  return due;
}

bool Domain::is_overdue(Instant now, const Worker& worker) const {
  return worker.unfinished() > 0 && std::ranges::all_of(worker.holdings, [&](const auto& held) {
           const Duration usual = jobs_.at(held.first).task_time();
           const Duration allowed = std::max(least_overdue, usual_tasks_overdue * usual);
           return held.second.unfinished() == 0 ||
                  (usual > Duration::zero() && now - worker.last_progress >= allowed);
         });
}

/// A worker may be alive and yet get nothing done. The first result wins.
Instant Domain::copy_overdue(Instant now, Outbox& out) {
  if (jobs_.empty()) {
    overdue_slots_ = 0;
    return never;
  }
  if (now < next_overdue_check_) return next_overdue_check_;
  overdue_slots_ = 0;
  for (const auto& [link, slow] : workers_) {
    if (!is_overdue(now, slow)) continue;
    overdue_slots_ += std::min(slow.slots(), slow.unfinished());
    for (const auto& [job, holding] : slow.holdings) {
      JobQueue& queue = jobs_.at(job);
      const auto other = std::ranges::find_if(
          idle_, [slow_link = link](LinkId idle) { return idle != slow_link; });
      if (other == idle_.end()) {
        queue.offer_overdue(holding.tasks);
        continue;
      }
      Worker& idle = workers_.at(*other);
      const std::uint64_t room = (idle.slots() - idle.unfinished()) * queue.depth();
      assign(now, idle, job, queue.take_copies(holding.tasks, room), out);
    }
  }
  return next_overdue_check_ = now + overdue_check_interval;
}

}  // namespace p2hp::dispatcher
