#include "dispatcher/policies/groups.hpp"

#include <algorithm>
#include <cctype>

#include "dispatcher/policies/fit.hpp"
#include "dispatcher/policies/gangs.hpp"
#include "fdtp/schema/groups.hpp"
#include "fdtp/schema/groups.pb.h"
#include "fdtp/schema/node_state.hpp"
#include "fdtp/values/text.hpp"

namespace p2hp::dispatcher::groups {
namespace {

/// How long a hurried task waits for its turn on a worker whose slots run brief tasks.
constexpr Duration hurried_wait = 100ms;
constexpr Duration look_interval = 500ms;
/// For a worker that has only lost its link to be back.
constexpr Duration time_to_return = 3s;

/// "ON_BATTERY" becomes "on battery".
std::string in_words(std::string name) {
  for (char& letter : name) letter = letter == '_' ? ' ' : char(std::tolower(letter));
  return name;
}

/// Why it starts nothing now; empty if it does.
std::string absence_of(const Worker& worker) {
  if (worker.standing().excluded()) return "the worker is excluded for wrong results";
  const wire::WorkerHeartbeat::Rest rest = worker.heartbeat.rest();
  if (rest == wire::WorkerHeartbeat::NONE) return {};
  return "the worker is resting (" + in_words(wire::WorkerHeartbeat::Rest_Name(rest)) + ")";
}

std::string lack_of(const wire::Explanation::Obstacle& obstacle) {
  using Obstacle = wire::Explanation::Obstacle;
  if (obstacle.kind() == Obstacle::USER) return "the worker's owner does not run this user's jobs";
  if (obstacle.kind() == Obstacle::NETWORK) return "the worker's owner allows no network";
  const std::string kind = in_words(Obstacle::Kind_Name(obstacle.kind()));
  return obstacle.name().empty()
             ? "the worker has not enough " + kind
             : "the worker lacks the " + kind + " " + in_quotes(obstacle.name());
}

void send_signals(const Job& job, LinkId worker, Outbox& out) {
  wire::Signals notice;
  notice.set_job(number(job.id));
  notice.mutable_signals()->Add(job.group.signals.begin(), job.group.signals.end());
  out.send(worker, wrap(std::move(notice)));
}

void learn_signals(Roster& roster, Job& job, const auto& signals) {
  if (std::cmp_less_equal(signals.size(), job.group.signals.size())) return;
  job.group.signals.assign(signals.begin(), signals.end());
  job.group.next_look = roster.now;
}

void fail(Roster& roster, Job& job, ResultLog::Entry&& failures, ResultLog& results) {
  job.queue.finish(failures.tasks);
  results.add(std::move(failures));
  roster.refresh(job);
}

void end_if_abandoned(Roster& roster, Job& job, ResultLog& results, Outbox& out) {
  if (!gangs::is_abandoned(roster.now, job.group.gang)) return;
  ResultLog::Entry failures{.job = job.id};
  job.queue.granted().for_each([&](TaskIndex index) {
    if (job.queue.is_open(index)) failures.add(lost(index, "its p2hp-mpiexec fell silent"));
  });
  if (failures.tasks.empty()) return;
  job.group.given_up.add(failures.tasks);
  for (const LinkId link : job.holders) {
    const Worker& worker = roster.workers.at(link);
    Roster::send_preempt(worker, job.id, worker.holdings.at(job.id).tasks(), true, out);
  }
  fail(roster, job, std::move(failures), results);
}

/// One look at a group's tasks that no worker holds.
class Look {
 public:
  Look(Roster& roster, Job& job, Outbox& out) : roster_(roster), job_(job), out_(out) {}

  /// `has_waited` since an earlier look.
  void at_ready(TaskIndex index, bool has_waited) {
    if (group_.spent.contains(index)) {
      job_.queue.hand_out({{index, index + 1}});
      group_.missing[index] = roster_.now + time_to_return;
    } else if (fatal_signal_ != 0) {
      failures.add(killed_by(index, fatal_signal_));
    } else if (Worker* const worker = worker_of(index)) {
      offer(*worker, index, has_waited);
    } else {
      failures.add(not_started(index, "the worker is offline"));
    }
  }

  void at_missing() {
    std::erase_if(group_.missing, [&](const auto& entry) {
      const auto [index, limit] = entry;
      if (!job_.queue.is_under_way(index)) return true;
      const bool is_back = worker_of(index) != nullptr;
      // Only a gang's user hears from all domains whether the worker has moved to another.
      if (!is_back && (roster_.now < limit || job_.is_gang())) return false;
      failures.add(lost(index, is_back ? "the worker was restarted, or never got the process"
                                       : "the worker was stopped, cut off or fell silent"));
      group_.given_up.add(index);
      return true;
    });
  }

  ResultLog::Entry failures;

 private:
  Worker* worker_of(TaskIndex index) const {
    return index < group_.workers.size() ? roster_.find(group_.workers[index]) : nullptr;
  }

  void offer(Worker& worker, TaskIndex index, bool has_waited) {
    const wire::WorkerHeartbeat& pc = worker.heartbeat;
    std::string obstacle = absence_of(worker);
    if (!worker.has_standing()) return group_.waiting.add(index);
    if (obstacle.empty() && worker.is_withheld && !terms_.diagnostic())
      obstacle = "the worker is out of service: " + withheld_text(worker.standing().node());
    if (obstacle.empty() && pc.slots() == 0) obstacle = "the worker offers no slot";
    if (obstacle.empty() && gangs::is_too_crowded(worker, job_))
      obstacle = "the worker has too few slots for so many ranks";
    wire::Explanation lacks;
    const Fit verdict = fit(job_.terms(), pc, roster_.has_shared_files(worker, job_), &lacks);
    if (obstacle.empty() && verdict == Fit::no) obstacle = lack_of(lacks.obstacles(0));
    if (!obstacle.empty()) return failures.add(not_started(index, obstacle));

    const RangeSet task{{index, index + 1}};
    if (verdict == Fit::yes && terms_.diagnostic())
      return roster_.assign(worker, job_, task, true, out_);
    if (verdict != Fit::yes || !terms_.hurried() || (worker.room() > 0 && !has_waited))
      return group_.waiting.add(index);
    group_.out_of_turn.add(index);
    roster_.assign(worker, job_, task, true, out_);
    worker.holding_of(job_.id)->vacate(task);
    roster_.tally(worker);
  }

  Roster& roster_;
  Job& job_;
  Outbox& out_;
  Group& group_ = job_.group;
  const wire::Group& terms_ = job_.terms().group();
  int fatal_signal_ = first_fatal(group_.signals);
};

Instant attend(Roster& roster, Job& job, ResultLog& results, Outbox& out) {
  if (job.is_gang()) end_if_abandoned(roster, job, results, out);
  Group& group = job.group;
  const bool is_due = roster.now >= group.next_look;
  const RangeSet waited = is_due ? std::exchange(group.waiting, {}) : RangeSet();
  const RangeSet ready = job.queue.untried() - group.waiting;
  if (!is_due && ready.empty()) return group.next_look;

  Look look(roster, job, out);
  look.failures.job = job.id;
  ready.for_each([&](TaskIndex index) { look.at_ready(index, waited.contains(index)); });
  look.at_missing();
  fail(roster, job, std::move(look.failures), results);
  if (is_due) group.next_look = never;
  if (group.waiting.empty() && group.missing.empty()) return group.next_look = never;
  const Duration pause = job.terms().group().hurried() ? hurried_wait : look_interval;
  return group.next_look = std::min(group.next_look, roster.now + pause);
}

}  // namespace

bool take_notice(Roster& roster, wire::Message& message, Outbox& out) {
  if (holds<wire::CallRoll>(message)) {
    roster.edit(JobId{unwrap<wire::CallRoll>(std::move(message)).job()}).group.owes_roll = true;
    return true;
  }
  if (!holds<wire::Signals>(message)) return false;
  const auto notice = unwrap<wire::Signals>(std::move(message));
  if (Job* const job = roster.find(JobId{notice.job()})) {
    learn_signals(roster, *job, notice.signals());
    for (const LinkId holder : job->holders) send_signals(*job, holder, out);
  }
  return true;
}

void describe(Roster& roster, Job& job, wire::JobDescription& description) {
  if (!description.terms().has_group()) return;
  roster.groups.insert(job.id);
  learn_signals(roster, job, description.terms().group().signals());
  auto& names = *description.mutable_spec()->mutable_group()->mutable_workers();
  job.group.workers.assign(names.begin(), names.end());
  names.Clear();
  for (TaskIndex index = 0; index < job.group.workers.size(); ++index)
    job.group.tasks_of[job.group.workers[index]].add(index);
}

void answer_rolls(Roster& roster, LinkId monitor, Outbox& out) {
  for (const JobId id : roster.groups) {
    Group& group = roster.jobs.at(id).group;
    if (!std::exchange(group.owes_roll, false)) continue;
    RangeSet present;
    for (const auto& [name, tasks] : group.tasks_of) {
      if (roster.find(name) != nullptr) present.add(tasks);
    }
    wire::Roll roll;
    roll.set_job(number(id));
    *roll.mutable_present() = to_wire(present);
    out.send(monitor, wrap(std::move(roll)));
  }
}

RangeSet choose(const Worker& worker, const Job& job, std::uint64_t count) {
  const auto own = job.group.tasks_of.find(worker.name);
  if (own == job.group.tasks_of.end() || first_fatal(job.group.signals) != 0) return {};
  return ((own->second & job.queue.untried()) - job.group.spent).take_lowest(count);
}

void on_held(const Worker& worker, Job& job, const RangeSet& tasks, Outbox& out) {
  Group& group = job.group;
  group.spent.add(tasks);
  group.waiting.remove(tasks);
  tasks.for_each([&](TaskIndex index) { group.missing.erase(index); });
  if (!group.signals.empty()) send_signals(job, worker.link, out);
  if (const RangeSet orphans = tasks & group.given_up; !orphans.empty())
    Roster::send_preempt(worker, job.id, orphans, true, out);
}

void on_returned(Roster& roster, Worker& worker, Holding& holding, const RangeSet& tasks,
                 ResultLog& results) {
  Job& job = holding.job;
  std::string why = absence_of(worker);
  if (why.empty())
    why = holding.has_refused ? holding.bar.reason() : "the worker had to give it up";
  const bool is_offline = worker.standing().node().kind() == wire::NodeState::OFFLINE;
  if (is_offline) why = "the worker has been taken offline";
  const RangeSet preempted = is_offline ? RangeSet() : holding.preempted;
  ResultLog::Entry failures{.job = job.id};
  (holding.remove(tasks) - job.group.given_up).for_each([&](TaskIndex index) {
    failures.add(lost(index, preempted.contains(index)
                                 ? "its slot went to another user's share, or to a higher priority"
                                 : why));
  });
  fail(roster, job, std::move(failures), results);
}

Instant advance(Roster& roster, ResultLog& results, Outbox& out) {
  Instant due = never;
  for (const JobId id : roster.groups)
    due = std::min(due, attend(roster, roster.jobs.at(id), results, out));
  return due;
}

}  // namespace p2hp::dispatcher::groups
